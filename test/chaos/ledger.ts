// One file outside the home, to which the tasks and the faults all append. Its order needs no clock.

import { LINES_PER_BURST } from './workloads.ts';

export type Mark = 'disk-full' | 'disk-free' | 'engine-down' | 'engine-up' | 'power-off';

/** Lines on their way to the disk when it fills. */
const LINES_UNDER_WAY = 2 * LINES_PER_BURST;

/** One start of a task, in its own words. */
export interface Run {
  id: string;
  allocation: string;
  job: string;
  driver: string;
  nameServer?: string;
  /** The last line that it is known to have printed. */
  printed: number;
  isDone: boolean;
  /** The machine went down, or its engine or the DNS relay with that, before its allocation's next start. */
  wasCutOff: boolean;
  /** It may have been cut off with lines still in a pipe. */
  lostPower: boolean;
  /** It printed after its allocation's next start. */
  outlivedSuccessor: boolean;
  /** Ranges of the lines that met a full disk. */
  mayLack: { from: number; to: number }[];
}

export function runsIn(ledger: string): Run[] {
  const runs = new Map<string, Run>();
  const latest = new Map<string, Run>();
  let [isDiskFull, isEngineDown, hasHadOutage] = [false, false, false];
  const startedSinceOutage = new Set<string>();
  const firstSinceOutage = new Set<Run>();
  const meetFullDisk = (run: Run) => run.mayLack.push({ from: run.printed - LINES_UNDER_WAY, to: Infinity });

  for (const line of ledger.split('\n').slice(0, -1)) {
    const [word, id, ...rest] = line.split(' ');
    if (word === 'start') {
      const [allocation, job, driver, nameServer] = rest;
      const blank = { printed: 0, isDone: false, lostPower: false, outlivedSuccessor: false, mayLack: [] };
      const run = { ...blank, id, allocation, job, driver, nameServer, wasCutOff: isEngineDown && driver === 'docker' };
      const last = latest.get(allocation);
      // A container that was made before an outage, and started after it, has the address that the DNS relay had then.
      if (firstSinceOutage.has(last) && last.nameServer !== nameServer) last.wasCutOff = true;
      if (hasHadOutage && !startedSinceOutage.has(allocation)) firstSinceOutage.add(run);
      startedSinceOutage.add(allocation);
      if (isDiskFull) meetFullDisk(run);
      runs.set(id, run);
      latest.set(allocation, run);
    } else if (word === 'wrote') {
      const run = runs.get(id);
      run.printed = Number(rest[0]);
      run.outlivedSuccessor ||= latest.get(run.allocation) !== run;
      const range = run.mayLack.at(-1);
      if (!isDiskFull && range?.to === Infinity) range.to = run.printed + LINES_PER_BURST;
    } else if (word === 'done') {
      runs.get(id).isDone = true;
    } else if (word === 'disk-full' || word === 'disk-free') {
      isDiskFull = word === 'disk-full';
      if (isDiskFull) for (const run of latest.values()) if (run.mayLack.at(-1)?.to !== Infinity) meetFullDisk(run);
    } else if (word === 'engine-down' || word === 'engine-up') {
      isEngineDown = word === 'engine-down';
      hasHadOutage = true;
      startedSinceOutage.clear();
      if (isEngineDown) for (const run of latest.values()) run.wasCutOff ||= run.driver === 'docker';
    } else if (word === 'power-off') {
      for (const run of latest.values()) Object.assign(run, { wasCutOff: true, lostPower: true });
    }
  }
  return [...runs.values()];
}
