import type { Allocation } from '../../model/allocations/allocation.ts';
import { signalNamed } from '../../system/signals.ts';
import { type Api, route } from '../api/api.ts';

/** Signals one task, or all that run. Gives the signal's full name. */
export async function signalAllocation(
  api: Api,
  { ID, Namespace }: Pick<Allocation, 'ID' | 'Namespace'>,
  Task: string | undefined,
  name: string,
): Promise<string> {
  // Checked here too, since Nomad sends SIGINT in place of a signal that it does not know.
  const Signal = signalNamed(name);
  await api.put(route`/v1/client/allocation/${ID}/signal`, { Task, Signal }, { namespace: Namespace });
  return Signal;
}
