import { portsHeldBy } from '../../model/allocations/allocated-resources.ts';
import { obstacleToListening } from '../host/address.ts';
import { addressOf } from '../task/environment.ts';
import { StartFailure } from '../task/start-failure.ts';
import type { AllocationHook } from './hook.ts';

/** Other obstacles may not be the task's: Docker can publish a low port that the agent's user may not bind. */
const CAUSES: Readonly<Record<string, string>> = {
  EADDRINUSE: 'is already in use by another program on this host',
  EADDRNOTAVAIL: 'is on an address that this host no longer has',
};

/** The scheduler knows only of its own ports. Without this, a taken one shows as a crash loop with no cause. */
export const portsHook: AllocationHook = {
  name: 'ports',
  async prestart({ allocation, isTakenOver, network, machine, server }) {
    const ports = portsHeldBy(allocation.AllocatedResources);
    await Promise.all([machine.firewall.cover(ports), server.makeWay()]);
    // The allocation may have its ports already, or may never listen on the host.
    if (isTakenOver || network.isBegun || network.mode === 'none') return;
    for (const port of ports) {
      if (port.IgnoreCollision) continue;
      const cause = CAUSES[(await obstacleToListening(port.HostIP, port.Value)) ?? ''];
      if (cause)
        throw new StartFailure('setup', `port "${port.Label}" (${addressOf(port)}) ${cause}`, { mayPass: true });
    }
  },
};
