import { portsHeldBy } from '../model/allocated-resources.ts';
import { hasEnded, isWanted } from '../model/allocation.ts';
import type { Assignments } from '../model/assignment.ts';
import type { State, StoredAllocation } from '../state/tables.ts';
import { withJob } from './allocations.ts';
import type { Server } from './server.ts';

/** Tells a node what to run: now, and whenever that changes. Returns a way to stop. */
export function watchAssignments(
  server: Server,
  nodeId: string,
  apply: (assignments: Assignments) => void,
): () => void {
  let toldIndex = 0;
  let isAnyHeldBack = false;
  const tell = (): void => {
    const assignments = assignmentsOf(server, nodeId);
    toldIndex = assignments.index;
    isAnyHeldBack = assignments.assigned.some(({ mayStart }) => !mayStart);
    apply(assignments);
  };
  const unsubscribe = server.subscribe((changes) => {
    // Writes share a commit, so what the node was last told may include this one.
    if (changes.index <= toldIndex) return;
    const isNews = changes.in(server.state.allocations).some(({ after }) => {
      if (after?.NodeID === nodeId && after.AllocModifyIndex === changes.index) return true;
      return isAnyHeldBack && (!after || hasEnded(after));
    });
    if (isNews) tell();
  });
  tell();
  return unsubscribe;
}

function assignmentsOf({ state, index }: Server, nodeId: string): Assignments {
  const isHeldBack = heldBackIn(state);
  const assigned = state.allocations
    .find({ node: nodeId, ended: false })
    .map((stored) => ({ allocation: withJob(state, stored), mayStart: !isHeldBack(stored) }));
  return { index, assigned };
}

/** A plan hands on what it stops at once, but the old allocation lets go only when it has ended. */
function heldBackIn(state: State): (allocation: StoredAllocation) => boolean {
  const stopping = state.allocations.find({ ended: false, wanted: false });
  const ids = new Set(stopping.map(({ ID }) => ID));
  const ports = new Set(stopping.flatMap(addressesOf));
  return (allocation) =>
    stopping.length > 0 &&
    isWanted(allocation) &&
    allocation.ClientStatus === 'pending' &&
    (ids.has(allocation.PreviousAllocation ?? '') || addressesOf(allocation).some((address) => ports.has(address)));
}

const addressesOf = ({ AllocatedResources }: StoredAllocation): string[] =>
  portsHeldBy(AllocatedResources).flatMap(({ HostIP, Value, IgnoreCollision }) =>
    IgnoreCollision ? [] : `${HostIP}:${Value}`,
  );
