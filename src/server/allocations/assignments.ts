import { forbidsDriver } from '../../model/access/namespace.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { Assignment, Assignments } from '../../model/allocations/assignment.ts';
import { inheritanceOf } from '../../model/allocations/inheritance.ts';
import { volumeNamed, volumeRequestsOf } from '../../model/volumes/host-volume.ts';
import { csiFoldersFor } from '../csi/volumes.ts';
import type { Server } from '../server.ts';
import { withJob } from './allocations.ts';

/** Tells a node what to run: now, and whenever that changes. Returns a way to stop. */
export function watchAssignments(
  server: Server,
  nodeId: string,
  apply: (assignments: Assignments) => void,
): () => void {
  let toldIndex = 0;
  const tell = (): void => {
    const assignments = assignmentsOf(server, nodeId);
    toldIndex = assignments.index;
    apply(assignments);
  };
  const unsubscribe = server.subscribe((changes) => {
    // Writes share a commit, so what the node was last told may include this one.
    if (changes.index <= toldIndex) return;
    const isNews = changes
      .in(server.state.allocations)
      .some(({ after }) => after?.NodeID === nodeId && after.AllocModifyIndex === changes.index);
    if (isNews) tell();
  });
  tell();
  return unsubscribe;
}

function assignmentsOf(server: Server, nodeId: string): Assignments {
  const { state, index } = server;
  const assigned = state.allocations
    .find({ node: nodeId, ended: false })
    .map((stored) => assignmentOf(server, withJob(state, stored)));
  return { index, assigned };
}

function assignmentOf(server: Server, allocation: Allocation): Assignment {
  const { state } = server;
  const mayStart = !allocation.Waiting;
  const hostVolumes = volumeRequestsOf(allocation).flatMap(
    ({ Source }) => volumeNamed(state.nodes.get(allocation.NodeID) ?? {}, Source) ?? [],
  );
  const inheritance = mayStart ? inheritanceOf(allocation, (id) => state.allocations.get(id)) : undefined;
  const namespace = state.namespaces.get(allocation.Namespace);
  const forbidsExec = Boolean(namespace && forbidsDriver(namespace, 'exec'));
  return { allocation, mayStart, hostVolumes, csiVolumes: csiFoldersFor(server, allocation), forbidsExec, inheritance };
}
