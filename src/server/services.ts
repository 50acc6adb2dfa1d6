// The catalog follows the nodes' reports, but for what an operator has deleted from it.

import { isDeepStrictEqual } from 'node:util';
import { sumBy } from '../base/collections.ts';
import type { AllocationReport } from '../model/assignment.ts';
import { worstOf } from '../model/check.ts';
import { UNSTORED } from '../model/record.ts';
import { checksFor, type ServiceRegistration } from '../model/service.ts';
import type { StoredAllocation } from '../state/tables.ts';
import { found } from './lookups.ts';
import type { Server } from './server.ts';
import type { Transaction } from './transaction.ts';

export function replaceServices(
  tx: Transaction,
  { ID, Services, Checks }: AllocationReport,
  deleted: readonly string[] = [],
): void {
  const reported = new Map<string, ServiceRegistration>();
  for (const instance of Services) {
    const Health = worstOf(checksFor(instance, Checks).map(([, { Status }]) => Status));
    if (!deleted.includes(instance.ID)) reported.set(instance.ID, { ...instance, Health, ...UNSTORED });
  }
  for (const known of tx.services.find({ allocation: ID })) {
    const service = reported.get(known.ID);
    if (!service) tx.services.delete(known);
    else if (isDeepStrictEqual({ ...known, ...UNSTORED }, service)) reported.delete(known.ID);
  }
  for (const service of reported.values()) tx.services.put(service);
}

export const deleteService = (
  server: Server,
  { Namespace, ServiceName, ID }: Pick<ServiceRegistration, 'Namespace' | 'ServiceName' | 'ID'>,
): Promise<number> =>
  server.write('AllocationUpdated', (tx) => {
    const instances = tx.services.find({ name: ServiceName, namespace: Namespace });
    const service = found(
      'service registration',
      instances.find((each) => each.ID === ID),
    );
    tx.services.delete(service);
    const allocation = tx.allocations.get(service.AllocID);
    if (allocation) tx.allocations.put({ ...allocation, DeletedServices: [...(allocation.DeletedServices ?? []), ID] });
    return tx.index;
  });

/** As in Nomad, a deleted registration comes back when a task restarts. Any other report must not bring it back. */
export const stillDeleted = (known: StoredAllocation, report: AllocationReport): readonly string[] | undefined =>
  restartsOf(known) === restartsOf(report) ? known.DeletedServices : undefined;

const restartsOf = ({ TaskStates = {} }: Pick<StoredAllocation, 'TaskStates'>): number =>
  sumBy(Object.values(TaskStates), ({ Restarts }) => Restarts);
