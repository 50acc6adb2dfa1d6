import { toTimestamp } from '../../src/base/time.ts';
import type { Check } from '../../src/jobspec/types.ts';
import { portsHeldBy } from '../../src/model/allocations/allocated-resources.ts';
import { type Allocation, groupOf, hasEnded, isWanted } from '../../src/model/allocations/allocation.ts';
import type { Assignments } from '../../src/model/allocations/assignment.ts';
import { type CheckStatus, checksOf, isUp } from '../../src/model/services/check.ts';

export interface Behaviour {
  /** Allocations that fail as soon as they start. */
  crashes?: (allocation: Allocation) => boolean;
  /** Allocations whose start never comes to anything. */
  hangs?: (allocation: Allocation) => boolean;
  /** Allocations that go on running when they are told to stop. */
  lingers?: (allocation: Allocation) => boolean;
  /** Allocations whose tasks did not have to start again when their node came back. */
  ranOn?: (allocation: Allocation) => boolean;
  /** Allocations that are reported stuck, at once, when they are told to stop. `report(it, 'complete')` ends one. */
  sticks?: (allocation: Allocation) => boolean;
  /** How a check stands whenever its allocation is reported on. Unless this says otherwise, it passes. */
  checks?: (allocation: Allocation, check: Check) => CheckStatus;
}

/** A node that runs nothing, and reports at once that it has done as it was told. */
export class FakeNode {
  assignments: Assignments = { index: 0, assigned: [] };

  constructor(
    private readonly send: (report) => Promise<void>,
    private readonly now: () => number,
    private readonly behaviour: Behaviour,
  ) {}

  apply = (assignments: Assignments) => {
    this.assignments = assignments;
    for (const { allocation, mayStart } of assignments.assigned) {
      if (!isWanted(allocation)) {
        if (allocation.ClientStatus === 'running' && this.behaviour.sticks?.(allocation)) this.reportStuck(allocation);
        else if (!this.behaviour.lingers?.(allocation)) this.report(allocation, 'complete');
      } else if (['pending', 'unknown'].includes(allocation.ClientStatus) && mayStart) {
        if (this.behaviour.hangs?.(allocation)) continue;
        this.report(allocation, this.behaviour.crashes?.(allocation) ? 'failed' : 'running');
      } else if (allocation.ClientStatus === 'running' && checksOf(allocation).length > 0) {
        this.reportChecks(allocation);
      }
    }
  };

  /** Reports what `behaviour.checks` says now, and leaves the tasks as they are. */
  reportChecks(allocation: Allocation) {
    return this.report(allocation, allocation.ClientStatus, { TaskStates: allocation.TaskStates });
  }

  #checks(allocation: Allocation) {
    const states = checksOf(allocation).map(({ id, check, service }) => {
      const [Status, known] = [this.behaviour.checks?.(allocation, check) ?? 'passing', allocation.Checks?.[id]];
      const UpSince = isUp(Status) ? (known?.UpSince ?? this.now()) : null;
      const state = {
        ServiceID: `${allocation.ID}-${service.Name}`,
        ServiceName: service.Name,
        Name: check.Name,
        Status,
        Since: this.now(),
        UpSince,
        Output: Status,
      };
      return [id, known?.Status === Status ? known : state];
    });
    return states.length > 0 ? Object.fromEntries(states) : undefined;
  }

  reportStuck(allocation: Allocation) {
    const Stuck = allocation.Stuck ?? { Since: this.now(), Reason: 'its process will not die' };
    return this.report(allocation, 'running', { Stuck, Services: [] });
  }

  report(allocation: Allocation, ClientStatus: Allocation['ClientStatus'], more = {}) {
    const { ID, Namespace, JobID, NodeID } = allocation;
    const { Tasks, Services } = groupOf(allocation);
    const [ended, time] = [hasEnded({ ClientStatus }), toTimestamp(this.now())];
    const state = {
      State: ended ? 'dead' : 'running',
      Failed: ClientStatus === 'failed',
      Restarts: 0,
      LastRestart: null,
      StartedAt: time,
      FinishedAt: ended ? time : null,
      Paused: '',
      Events: [],
    };
    const [port] = portsHeldBy(allocation.AllocatedResources);
    const instance = {
      Namespace,
      JobID,
      NodeID,
      AllocID: ID,
      Datacenter: 'dc1',
      Address: '127.0.0.1',
      Port: port?.Value ?? 0,
    };
    const report = {
      ID,
      ClientStatus,
      ClientDescription: '',
      Checks: ended ? undefined : this.#checks(allocation),
      TaskStates: Object.fromEntries(
        Tasks.map(({ Name }) => [
          Name,
          (this.behaviour.ranOn?.(allocation) && !ended && allocation.TaskStates?.[Name]) || state,
        ]),
      ),
      Services: (Services ?? []).map(({ Name, Tags, Provider }) => ({
        Provider,
        ...instance,
        ID: `${ID}-${Name}`,
        ServiceName: Name,
        Tags: Tags ?? [],
      })),
      ...more,
    };
    // A report to a server that has just been restarted is lost, and the next assignments bring it about again.
    return this.send(report).catch(() => {});
  }
}
