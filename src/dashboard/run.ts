import type { Api } from '../client/api.ts';
import { listCluster } from '../client/events.ts';
import { systemClock } from '../system/clock.ts';
import type { Setting } from './controller.ts';
import { ClusterModel } from './model.ts';
import type { Subject } from './session.ts';
import { formatSnapshot } from './snapshot.ts';

export async function snapshotOf(api: Api, subject: Subject): Promise<string> {
  const { lists } = await listCluster(api);
  return formatSnapshot(new ClusterModel(lists).snapshot(), api, subject, systemClock.now());
}

/** A cluster that cannot be read at the start is an ordinary error. Later, it only makes the view stale. */
export async function runDashboard(setting: Omit<Setting, 'first' | 'clock'>, interrupted: AbortSignal): Promise<void> {
  const first = await listCluster(setting.api, interrupted);
  // With this set, Ink looks for React's developer tools as it loads.
  delete process.env.DEV;
  const { showOnScreen } = await import('./screen.tsx');
  interrupted.throwIfAborted();
  await showOnScreen({ ...setting, first, clock: systemClock }, interrupted);
}
