// Each gives what is wrong, in sentences.

import { groupBy, sumBy } from '../../src/base/collections.ts';
import type { Run } from './ledger.ts';
import type { Process } from './machine.ts';
import { type Promises, STOPPED } from './operator.ts';

/** What the API says. */
export interface View {
  /** Those that can be read, and hold what was written. */
  variables: string[];
  /** `revision` is that of a service that is not stopped. */
  jobs: { ID: string; Status: string; Version?: number; revision?: string; count?: number }[];
  allocations: { ID: string; JobID: string; JobVersion: number; ClientStatus: string; DesiredStatus: string }[];
  deployments: { JobID: string; Status: string }[];
  evaluations: { JobID: string; Status: string }[];
  nodes: { ID: string; Name: string; Status: string; SchedulingEligibility: string }[];
}

export const isLive = ({ ClientStatus }: View['allocations'][number]) =>
  !['complete', 'failed', 'lost'].includes(ClientStatus);

export function lostWrites({ variables, dispatched, revisions, eligibility }: Promises, view: View): string[] {
  const jobOf = (id: string) => view.jobs.find(({ ID }) => ID === id);
  const stored = new Set(view.variables);
  return [
    ...variables.filter((path) => !stored.has(path)).map((path) => `variable ${path} is gone`),
    ...dispatched.filter((id) => !jobOf(id)).map((id) => `job ${id} is gone`),
    ...Object.entries(revisions).flatMap(([id, allowed]) => {
      const found = jobOf(id)?.revision ?? STOPPED;
      return allowed.includes(found) ? [] : `job ${id} is at revision ${found}, not ${allowed.join(' or ')}`;
    }),
    ...view.nodes
      .filter(({ ID, SchedulingEligibility }) => !eligibility[ID].includes(SchedulingEligibility))
      .map(({ Name, SchedulingEligibility }) => `node ${Name} is ${SchedulingEligibility} again`),
  ];
}

/** No task here fails by itself, so only the end of its machine or its engine is a reason to start it again. */
export function doubleStarts(runs: Run[]): string[] {
  const allButLast = (key: (run: Run) => string, among: Run[]) =>
    [...groupBy(among, key).values()].flatMap((each) => each.slice(0, -1));
  const finished = runs.filter((run) => run.isDone);
  return [
    ...runs.filter((run) => run.outlivedSuccessor).map((run) => `${run.allocation} ran twice at once`),
    ...allButLast((run) => run.allocation, runs)
      .filter((run) => !run.wasCutOff)
      .map((run) => `${run.allocation} of ${run.job} was started again for no reason`),
  ].concat(
    allButLast((run) => run.job, finished)
      .filter((run) => !run.wasCutOff)
      .map((run) => `the work of ${run.job} was done twice`),
  );
}

/** A replacement is a second start too, which `doubleStarts` cannot tell from a rollout's. */
export function needlessFailures(view: View, runs: Run[]): string[] {
  return view.allocations.flatMap(({ ID, JobID, ClientStatus }) => {
    const run = runs.findLast(({ allocation }) => allocation === ID);
    const isNeedless = ['failed', 'lost'].includes(ClientStatus) && run && !run.wasCutOff && run.mayLack.length === 0;
    return isNeedless ? `${ID} of ${JobID} is ${ClientStatus}, and no fault befell its task` : [];
  });
}

/** A task that is stuck on its output, or cannot reach the ledger, would otherwise pass every check of its log. */
export function silentTasks(view: View, before: Run[], now: Run[]): string[] {
  const printedBy = (runs: Run[], id: string) => sumBy(runs, (run) => (run.allocation === id ? run.printed : 0));
  return view.allocations
    .filter((each) => isLive(each) && printedBy(now, each.ID) === printedBy(before, each.ID))
    .map(({ ID, JobID }) => `${ID} of ${JobID} prints nothing`);
}

/** A task's processes have its allocation in their environment, and its wrapper's in their working folder. */
export const allocationOf = ({ marks }: Process) =>
  /(?:NOMAD_ALLOC_ID=|\/allocations\/\S*\/)([0-9a-f-]{36})/.exec(marks)?.[1];

export function orphans(view: View, processes: Process[], containers: { name: string; allocation?: string }[]) {
  const live = new Set(view.allocations.filter(isLive).map(({ ID }) => ID));
  const isOrphan = (allocation?: string) => allocation !== undefined && !live.has(allocation);
  return [
    ...processes
      .filter((each) => isOrphan(allocationOf(each)))
      .map((each) => `process ${each.pid} (${each.command.slice(0, 30)}) of ${allocationOf(each)} is left`),
    ...containers.filter((each) => isOrphan(each.allocation)).map(({ name }) => `container ${name} is left`),
  ];
}

export const harmedBystanders = (pids: number[], processes: Process[]) =>
  pids
    .filter((pid) => !processes.some((each) => each.pid === pid && each.command === 'sleep infinity'))
    .map((pid) => `process ${pid}, which only had the pid of a task from before the reboot, is gone`);

/** `log` is that of the run's allocation. A line that a fault has cut in two counts as missing. */
export function logFaults(run: Run, log: string): string[] {
  const numbers = [...log.matchAll(new RegExp(`${run.id} (\\d+) -*\\.\n`, 'g'))].map(([, digits]) => Number(digits));
  const isExcused = (from: number, to: number) => {
    for (let line = from; line <= to; line++)
      if (!run.mayLack.some((range) => range.from <= line && line <= range.to)) return false;
    return true;
  };
  const end = run.lostPower ? [] : [Math.max(run.printed, numbers.at(-1) ?? 0) + 1];
  return [...numbers, ...end].flatMap((number, position) => {
    const expected = (numbers[position - 1] ?? 0) + 1;
    const subject = `the log of ${run.allocation} of ${run.job}`;
    if (number < expected) return `${subject} has line ${number} after line ${expected - 1}`;
    return isExcused(expected, number - 1) ? [] : `${subject} lacks lines ${expected} to ${number - 1}`;
  });
}

export function unsettled(view: View, runs: Run[], processes: Process[]): string[] {
  const live = view.allocations.filter(isLive);
  const present = new Set(processes.filter(({ marks }) => marks.includes('NOMAD_ALLOC_ID=')).map(allocationOf));
  const ofJob = ({ ID, Status, Version, count = 0 }: View['jobs'][number]) => {
    if (ID.includes('/dispatch-'))
      return Status === 'dead' && runs.some((run) => run.job === ID && run.isDone) ? [] : `${ID} has not done its work`;
    const own = live.filter(({ JobID }) => JobID === ID);
    const isCurrent = own.every(({ JobVersion }) => JobVersion === Version);
    if (own.length === count && isCurrent) return [];
    return `${ID} wants ${count} of version ${Version}, and has [${own.map(({ JobVersion }) => JobVersion)}]`;
  };
  return [
    ...view.jobs.flatMap(ofJob),
    ...live.flatMap(({ ID, JobID, ClientStatus, DesiredStatus }) => {
      if (ClientStatus !== 'running' || DesiredStatus !== 'run')
        return `${ID} of ${JobID} is ${ClientStatus}, and is to ${DesiredStatus}`;
      return present.has(ID) ? [] : `${ID} of ${JobID} is said to run, and has no process`;
    }),
    ...view.deployments.filter(({ Status }) => Status === 'running').map(({ JobID }) => `${JobID} is being deployed`),
    ...view.evaluations
      .filter(({ Status }) => Status === 'pending')
      .map(({ JobID }) => `an evaluation of ${JobID} is pending`),
    ...view.nodes
      .filter(({ Status, SchedulingEligibility }) => SchedulingEligibility !== 'eligible' || Status !== 'ready')
      .map(({ Name }) => `${Name} is not ready`),
  ];
}
