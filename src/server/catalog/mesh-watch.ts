import type { ConsulInstance } from '../../model/services/consul.ts';
import type { Changes } from '../../state/changes.ts';
import type { Server } from '../server.ts';
import { consulInstances } from './consul.ts';

type Apply = (catalog: readonly ConsulInstance[]) => void;

/** Returns a function that tells its callers of the `consul` provider's catalog: at once, and after each change. */
export function meshWatcher(server: Server): (apply: Apply) => () => void {
  const { state } = server;
  // All who hear of one change share one reading.
  const readings = new WeakMap<Changes, readonly ConsulInstance[]>();
  return (apply) => {
    apply(consulInstances(state));
    return server.subscribe((changes) => {
      if (!changes.in(state.services).some(({ before, after }) => (after ?? before)?.Provider === 'consul')) return;
      const catalog = readings.get(changes) ?? consulInstances(state);
      readings.set(changes, catalog);
      apply(catalog);
    });
  };
}
