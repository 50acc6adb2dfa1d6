import type { TcpListener } from '../plan.ts';
import { Balancer } from './balancer.ts';
import { dial } from './dial.ts';
import type { Handler, Surroundings } from './handler.ts';
import { relay } from './relay.ts';

export function tcpHandler(first: TcpListener, { log, limits }: Surroundings): Handler<TcpListener> {
  const balancer = new Balancer(first.destination, log);
  return {
    update: ({ destination }) => balancer.update(destination),
    async accept(caller) {
      relay(caller, await balancer.reach(dial, limits, () => !caller.destroyed));
    },
  };
}
