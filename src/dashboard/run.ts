import { listCluster } from '../client/events.ts';
import { systemClock } from '../system/clock.ts';
import type { Setting } from './controller.ts';

/** A cluster that cannot be read at the start is an ordinary error. Later, it only makes the view stale. */
export async function runDashboard(setting: Omit<Setting, 'first' | 'clock'>, interrupted: AbortSignal): Promise<void> {
  const first = await listCluster(setting.api, interrupted);
  // With this set, Ink looks for React's developer tools as it loads.
  delete process.env.DEV;
  const { showOnScreen } = await import('./terminal/screen.ts');
  interrupted.throwIfAborted();
  await showOnScreen({ ...setting, first, clock: systemClock }, interrupted);
}
