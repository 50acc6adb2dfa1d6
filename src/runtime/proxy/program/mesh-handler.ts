import type { Socket } from 'node:net';
import { messageOf } from '../../../base/errors.ts';
import type { MeshListener } from '../plan.ts';
import { type Balancer, NO_PATIENCE, type Patience, rebalanced } from './balancer.ts';
import { dial, Unreached } from './dial.ts';
import { ACCEPTED, isMeshLine, meshLine, readMeshLine } from './greeting.ts';
import type { Handler, Surroundings } from './handler.ts';
import { peek } from './opening.ts';
import { carry, relay, reset } from './relay.ts';

export function meshHandler(first: MeshListener, { log, limits }: Surroundings): Handler<MeshListener> {
  let balancers = new Map<string, Balancer>();
  let plain: string | undefined;

  function update(listener: MeshListener): void {
    balancers = rebalanced(balancers, new Map(listener.destinations.map((each) => [each.service, each])), log);
    plain = listener.plain;
  }

  async function reach(service: string, caller: Socket, patience: Patience): Promise<Socket> {
    const balancer = balancers.get(service);
    if (balancer) return balancer.reach(dial, patience, () => !caller.destroyed);
    // By a stale plan, this port may have been another service's.
    throw new Unreached(`it does not lead to ${service}`);
  }

  /** A proxy is not held, since it may know of another instance. */
  async function serveProxy(caller: Socket, service: string): Promise<void> {
    try {
      const instance = await reach(service, caller, NO_PATIENCE);
      caller.write(meshLine(ACCEPTED));
      relay(caller, instance);
    } catch (error) {
      caller.write(meshLine(messageOf(error)));
      caller.destroySoon();
    }
  }

  /** The service may speak first. But the caller may be a proxy that was slow, whose greeting must not get through. */
  async function servePlain(caller: Socket, instance: Socket): Promise<void> {
    carry(instance, caller);
    if (isMeshLine(await peek(caller, () => true))) reset(caller);
    carry(caller, instance);
  }

  update(first);
  return {
    update,
    async accept(caller) {
      const wanted = await readMeshLine(caller, plain === undefined ? limits.holdMs : limits.greetingMs);
      if (wanted !== undefined) return serveProxy(caller, wanted);
      // A TCP check connects and leaves, which the service need not see.
      if (caller.bytesRead === 0 && !caller.readable) return void caller.end();
      if (plain === undefined) {
        const why = 'only a sidecar or an ingress gateway can say which service it wants';
        log.warn(`turned a caller away: ${balancers.size > 0 ? why : 'this port leads to no service'}`);
        return reset(caller);
      }
      return servePlain(caller, await reach(plain, caller, limits));
    },
  };
}
