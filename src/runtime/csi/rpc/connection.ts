import type { Clock } from '../../../base/clock.ts';
import { systemClock } from '../../../system/clock.ts';
import { Caller } from './caller.ts';
import { type ControllerService, controllerService } from './controller.ts';
import { type IdentityService, identityService } from './identity.ts';
import { type NodeService, nodeService } from './node.ts';

/** Every call is safe to repeat, has a deadline, and rejects with a `CsiError`. */
export interface PluginConnection {
  readonly identity: IdentityService;
  readonly controller: ControllerService;
  readonly node: NodeService;
  /** Removes the link that a long path needed. Calls under way end by their own signals. */
  close(): void;
}

/** Nothing is loaded or opened until a call is made. So the socket need not exist yet, and the plugin may restart. */
export function connectToPlugin(socket: string, clock: Clock = systemClock): PluginConnection {
  const caller = new Caller(socket, clock);
  return {
    identity: identityService(caller),
    controller: controllerService(caller),
    node: nodeService(caller),
    close: () => caller.close(),
  };
}
