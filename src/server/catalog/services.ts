// The catalog follows the nodes' reports, but for what an operator has deleted from it.

import { isDeepStrictEqual } from 'node:util';
import { sumBy } from '../../base/collections.ts';
import { hasEnded, isUnknown, isWanted } from '../../model/allocations/allocation.ts';
import type { AllocationReport } from '../../model/allocations/assignment.ts';
import { UNSTORED } from '../../model/record.ts';
import { type CheckStatus, worstOf } from '../../model/services/check.ts';
import { checksFor, type ServiceInstance, type ServiceRegistration } from '../../model/services/service.ts';
import type { StoredAllocation } from '../../state/tables.ts';
import { found } from '../lookups.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';

export function replaceServices(
  tx: Transaction,
  allocation: StoredAllocation,
  instances: readonly ServiceInstance[],
): void {
  const wanted = new Map<string, ServiceRegistration>();
  for (const instance of isBeyondRecall(allocation) ? [] : instances) {
    if (allocation.DeletedServices?.includes(instance.ID)) continue;
    wanted.set(instance.ID, { ...instance, Health: healthOf(instance, allocation), ...UNSTORED });
  }
  for (const known of tx.services.find({ allocation: allocation.ID })) {
    const service = wanted.get(known.ID);
    if (!service) tx.services.delete(known);
    else if (isDeepStrictEqual({ ...known, ...UNSTORED }, service)) wanted.delete(known.ID);
  }
  for (const service of wanted.values()) tx.services.put(service);
}

/** What a silent node last said of its checks vouches for nothing. */
const healthOf = (instance: ServiceInstance, allocation: StoredAllocation): CheckStatus =>
  isUnknown(allocation) ? 'critical' : worstOf(checksFor(instance, allocation.Checks).map(([, { Status }]) => Status));

/** It has ended, or is to stop and has no node to withdraw its services. */
const isBeyondRecall = (allocation: StoredAllocation): boolean =>
  hasEnded(allocation) || (isUnknown(allocation) && !isWanted(allocation));

/** A registration never outlives its allocation, nor passes while that is `unknown`, though no node reports either. */
export function settleServices(tx: Transaction): void {
  for (const { before, after } of tx.changes.in(tx.allocations)) {
    if (!before || hasEnded(before)) continue;
    if (!after) replaceServices(tx, before, []);
    else if (isBeyondRecall(after) || isUnknown(before) !== isUnknown(after))
      replaceServices(tx, after, tx.services.find({ allocation: after.ID }));
  }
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
