import { MILLISECOND, type Nanos, SECOND } from '../../base/time.ts';
import { type CheckResult, type CheckState, type CheckStatus, isUp } from '../../model/services/check.ts';
import { sleep } from '../waiting.ts';
import type { Finding } from './probe.ts';
import type { ResolvedCheck } from './resolve-checks.ts';
import { type ProbeTools, runProbe } from './run-probe.ts';
import { isScript } from './script.ts';
import { type Standing, standingAfter } from './thresholds.ts';

const SHORTEST_RETRY_DELAY: Nanos = 50 * MILLISECOND;
/** A task that has taken this many times as long to start will not mind being noticed that much later. */
const RETRY_DELAYS_PER_START = 5;

const IN_NOMADS_WORDS = { pending: 'pending', passing: 'success', warning: 'warning', critical: 'failure' } as const;

export interface MonitorSurroundings extends ProbeTools {
  /** Its status has changed. */
  onTurn(check: ResolvedCheck, from: CheckStatus, now: CheckState): void;
  /** It has failed as often as its `check_restart` allows. */
  onLimit(check: ResolvedCheck): void;
}

/** Probes one check at its interval, from when it is made until it is stopped. */
export class CheckMonitor {
  /** May be replaced, as when the node's meta changes. The next probe follows it. */
  target: ResolvedCheck;
  readonly #around: MonitorSurroundings;
  readonly #stopped = new AbortController();
  #pause = new AbortController();
  #state: CheckState;
  #standing: Standing;
  #latest: Pick<Finding, 'output' | 'statusCode'> & { readonly at: Nanos };
  /** Set from a start until the first finding that counts. */
  #startingSince: Nanos | undefined;
  #graceSince: Nanos;
  #strikes = 0;

  /** `inherited` is how an earlier agent left it. It stands until probes say otherwise. */
  constructor(target: ResolvedCheck, inherited: CheckState | undefined, around: MonitorSurroundings) {
    const now = around.clock.now();
    this.target = target;
    this.#around = around;
    this.#state = inherited
      ? { ...inherited, ServiceID: target.serviceId, ServiceName: target.serviceName, Name: target.check.Name }
      : stateOf(target, initialStatusOf(target), '', now);
    this.#standing = { status: this.#state.Status, successes: 0, failures: 0 };
    this.#latest = { output: this.#state.Output, at: now };
    // A script cannot run until its task has been taken over too.
    const isReady = inherited && inherited.Status !== 'pending' && !isScript(target.check);
    this.#startingSince = isReady ? undefined : around.clock.elapsed();
    this.#graceSince = around.clock.elapsed();
    void this.#run();
  }

  get state(): CheckState {
    return this.#state;
  }

  get result(): CheckResult {
    const { id, check, allocationName, serviceName, task } = this.target;
    const { output, statusCode, at } = this.#latest;
    return {
      ID: id,
      Check: check.Name,
      Group: allocationName,
      Service: serviceName,
      Task: task,
      Mode: check.OnUpdate === 'ignore' ? 'readiness' : 'healthiness',
      Status: IN_NOMADS_WORDS[this.#state.Status],
      StatusCode: statusCode,
      Output: output || (this.#state.Status === 'pending' ? 'nomad: waiting to run' : ''),
      Timestamp: Math.floor(at / SECOND),
    };
  }

  /** A task that may be the one to answer has just started. */
  expectStart(): void {
    this.#graceSince = this.#around.clock.elapsed();
    this.#strikes = 0;
    if (isUp(this.#state.Status)) return;
    this.#startingSince = this.#graceSince;
    this.#pause.abort();
  }

  stop(): void {
    this.#stopped.abort();
    this.#pause.abort();
  }

  async #run(): Promise<void> {
    const { clock } = this.#around;
    const stopped = this.#stopped.signal;
    while (!stopped.aborted) {
      const finding = await runProbe(this.target, this.#around, stopped);
      if (stopped.aborted) return;
      this.#pause = new AbortController();
      await sleep(clock, this.#take(finding, clock.now()), this.#pause.signal);
    }
  }

  /** Gives the delay before the next probe. For one interval after a start, silence is no failure and is soon retried. */
  #take(finding: Finding, now: Nanos): Nanos {
    const { check } = this.target;
    this.#latest = { ...finding, at: now };
    const waited = this.#around.clock.elapsed() - (this.#startingSince ?? -Infinity);
    if (finding.isUnanswered && waited < check.Interval) {
      return Math.min(Math.max(SHORTEST_RETRY_DELAY, waited / RETRY_DELAYS_PER_START), check.Interval - waited);
    }
    this.#startingSince = undefined;
    this.#standing = standingAfter(this.#standing, finding.status, check);
    const from = this.#state.Status;
    if (this.#standing.status !== from) {
      this.#state = stateOf(this.target, this.#standing.status, finding.output, now, this.#state.UpSince);
      this.#around.onTurn(this.target, from, this.#state);
    }
    this.#countStrike();
    return this.#hasCaughtStart(finding) ? this.#awaitStart() : check.Interval;
  }

  /** A check that was passing through a quick restart can fail on a task that is about to listen. */
  #hasCaughtStart({ isUnanswered }: Finding): boolean {
    const sinceStart = this.#around.clock.elapsed() - this.#graceSince;
    return Boolean(isUnanswered) && !isUp(this.#state.Status) && sinceStart < this.target.check.Interval;
  }

  #awaitStart(): Nanos {
    this.#startingSince = this.#graceSince;
    return Math.min(SHORTEST_RETRY_DELAY, this.target.check.Interval);
  }

  #countStrike(): void {
    const policy = this.target.check.CheckRestart;
    if (!policy?.Limit || this.#around.clock.elapsed() < this.#graceSince + policy.Grace) return;
    const { Status } = this.#state;
    const isUnhealthy = Status === 'critical' || (Status === 'warning' && !policy.IgnoreWarnings);
    this.#strikes = isUnhealthy ? this.#strikes + 1 : 0;
    if (this.#strikes < policy.Limit) return;
    this.#strikes = 0;
    this.#around.onLimit(this.target);
  }
}

/** Nomad's own provider takes no notice of `initial_status`. */
const initialStatusOf = ({ provider, check }: ResolvedCheck): CheckStatus =>
  provider === 'consul' && check.InitialStatus ? (check.InitialStatus as CheckStatus) : 'pending';

const stateOf = (
  { serviceId, serviceName, check }: ResolvedCheck,
  Status: CheckStatus,
  Output: string,
  now: Nanos,
  upSince: Nanos | null = null,
): CheckState => ({
  ServiceID: serviceId,
  ServiceName: serviceName,
  Name: check.Name,
  Status,
  Since: now,
  UpSince: isUp(Status) ? (upSince ?? now) : null,
  Output,
});
