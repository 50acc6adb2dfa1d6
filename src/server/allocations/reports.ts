import { isDeepStrictEqual } from 'node:util';
import { mapValues, sortBy } from '../../base/collections.ts';
import type { Nanos } from '../../base/time.ts';
import { hasEnded, isUnknown, isWanted, mayBeLive } from '../../model/allocations/allocation.ts';
import type { AllocationReport } from '../../model/allocations/assignment.ts';
import { statusOnReturn, withState } from '../../model/allocations/disconnect.ts';
import { describeStuck, describeWait, waitOf } from '../../model/allocations/stuck.ts';
import { ALLOC_UNHEALTHY, MAX_EVENTS, type TaskState } from '../../model/allocations/task-state.ts';
import type { StoredAllocation } from '../../state/tables.ts';
import { replaceServices, stillDeleted } from '../catalog/services.ts';
import { isNodeAway } from '../lookups.ts';
import { requestEvaluations } from '../scheduling/evaluations.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';
import { withJob } from './allocations.ts';

/** Takes the nodes' reports. Those that wait together share one write, in which only an allocation's latest counts. */
export function reportTaker(server: Server): (report: AllocationReport) => Promise<void> {
  let waiting: { readonly reports: Map<string, AllocationReport>; readonly saved: Promise<void> } | undefined;
  return (report) => {
    if (!waiting) {
      const reports = new Map<string, AllocationReport>();
      const closeBatch = (): void => {
        if (waiting?.reports === reports) waiting = undefined;
      };
      const saved = server.write('AllocationUpdated', (tx) => {
        closeBatch();
        applyReports(tx, reports.values());
      });
      waiting = { reports, saved: saved.finally(closeBatch) };
    }
    waiting.reports.set(report.ID, report);
    return waiting.saved;
  };
}

function applyReports(tx: Transaction, reports: Iterable<AllocationReport>): void {
  const toReplace: StoredAllocation[] = [];
  const returned: StoredAllocation[] = [];
  for (const report of reports) {
    const known = tx.allocations.get(report.ID);
    // An ending is final: what it held may be somebody else's by now.
    if (!known || hasEnded(known)) continue;
    // It was on its way when the node fell silent.
    if (isUnknown(known) && isNodeAway(tx, known.NodeID)) continue;
    const reported = asReported(known, report);
    const allocation = isUnknown(known) ? onReturn(known, reported, tx.now) : reported;
    if (isUnknown(allocation)) returned.push(allocation);
    if (!isDeepStrictEqual(known, allocation)) tx.allocations.put({ ...allocation, ModifyTime: tx.now });
    replaceServices(tx, allocation, report.Services);
    if (endedUnasked(tx, allocation)) toReplace.push(allocation);
  }
  requestEvaluations(tx, toReplace, 'alloc-failure');
  requestEvaluations(tx, returned, 'reconnect');
}

/** If it is still wanted, it stays `unknown` until the scheduler chooses between it and its replacement. */
function onReturn(known: StoredAllocation, reported: StoredAllocation, now: Nanos): StoredAllocation {
  const { ClientStatus } = reported;
  const { FollowupEvalID, ...noted } =
    statusOnReturn(known) === ClientStatus ? reported : withState(reported, ClientStatus, now);
  return mayBeLive(reported) ? { ...noted, ClientStatus: 'unknown' } : noted;
}

/** What is stuck stays so until it has ended. */
function asReported(stored: StoredAllocation, report: AllocationReport): StoredAllocation {
  const { Stuck: before, Checks: _, DeletedServices: __, ...known } = stored;
  const DeletedServices = stillDeleted(stored, report);
  const { ClientStatus, Checks, NetworkStatus } = report;
  const TaskStates = mapValues(report.TaskStates, (state, task) => withVerdicts(state, known.TaskStates?.[task]));
  const Stuck = hasEnded(report) ? undefined : (report.Stuck ?? before);
  const wait = waitOf({ ...known, ClientStatus });
  const ClientDescription = Stuck ? describeStuck(Stuck) : wait ? describeWait(wait) : report.ClientDescription;
  const stuckness = Stuck ? { Stuck } : before && { WasStuckSince: before.Since };
  const findings = { ...(Checks && { Checks }), ...(NetworkStatus && { NetworkStatus }) };
  return {
    ...known,
    ClientStatus,
    ClientDescription,
    TaskStates,
    ...stuckness,
    ...findings,
    ...(DeletedServices && { DeletedServices }),
  };
}

/** A node knows nothing of the events that the server has added, and must not wipe them. */
function withVerdicts(reported: TaskState, known: TaskState | undefined): TaskState {
  const verdicts = known?.Events?.filter(({ Type }) => Type === ALLOC_UNHEALTHY) ?? [];
  if (verdicts.length === 0) return reported;
  const others = reported.Events?.filter(({ Type }) => Type !== ALLOC_UNHEALTHY) ?? [];
  return { ...reported, Events: sortBy([...others, ...verdicts], ({ Time }) => Time).slice(-MAX_EVENTS) };
}

const endedUnasked = (tx: Transaction, allocation: StoredAllocation): boolean =>
  isWanted(allocation) &&
  hasEnded(allocation) &&
  (allocation.ClientStatus !== 'complete' || withJob(tx, allocation).Job.Type === 'service');
