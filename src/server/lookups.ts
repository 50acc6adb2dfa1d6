import { UserError } from '../base/errors.ts';
import type { Job } from '../jobspec/types.ts';
import type { Allocation } from '../model/allocations/allocation.ts';
import type { Deployment } from '../model/jobs/deployment.ts';
import type { JobSummary } from '../model/jobs/job-summary.ts';
import { isAbsent, type Node } from '../model/nodes/node.ts';
import { type JobKey, jobKey } from '../model/record.ts';
import type { Evaluation } from '../model/scheduling/evaluation.ts';
import type { State } from '../state/tables.ts';
import { withJob } from './allocations/allocations.ts';
import type { NodeAccess } from './nodes/access.ts';
import type { Server } from './server.ts';

/** Nomad's clients know a missing record by these words. */
export function found<Row>(noun: string, row: Row | undefined): Row {
  if (row === undefined) throw new UserError(`${noun} not found`, { code: 'not-found' });
  return row;
}

export const jobByKey = (state: State, key: JobKey): Job => found('job', state.jobs.get(jobKey(key)));
export const summaryOf = (state: State, key: JobKey): JobSummary => found('job', state.summaries.get(jobKey(key)));
export const nodeById = (state: State, id: string): Node => found('node', state.nodes.get(id));
/** The server hears nothing from it, or has no record of it. */
export const isNodeAway = (state: State, id: string): boolean => isAbsent(state.nodes.get(id) ?? { Status: 'down' });

export const evaluationById = (state: State, id: string): Evaluation => found('eval', state.evaluations.get(id));
export const deploymentById = (state: State, id: string): Deployment => found('deployment', state.deployments.get(id));
export const allocationById = (state: State, id: string): Allocation =>
  withJob(state, found('alloc', state.allocations.get(id)));

/** For what only the allocation's node can do. Nomad has other words for a miss there, and its clients look for them. */
export function allocationOnNode(state: State, id: string): Allocation {
  const stored = state.allocations.get(id);
  if (!stored) throw new UserError(`Unknown allocation "${id}"`, { code: 'not-found' });
  return withJob(state, stored);
}

export function nodeAccess(server: Server, nodeId: string): NodeAccess {
  const access = server.options.nodeAccess(nodeId);
  if (access) return access;
  const node = server.state.nodes.get(nodeId);
  if (!node) throw new UserError(`Unknown node ${nodeId}`, { code: 'not-found' });
  throw new UserError(`Node ${node.Name} is not running.`, {
    code: 'unavailable',
    next: `Start it with: nomadish node start ${node.Name}`,
  });
}
