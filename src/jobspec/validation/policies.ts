import { SECOND, formatDuration as time } from '../../base/time.ts';
import type { MigrateStrategy, ReschedulePolicy, RestartPolicy, TaskGroup, UpdateStrategy } from '../types.ts';
import { error, type Finding, quote } from './finding.ts';

/** Checked here and not in the schema, since what a stored job keeps of its own `update` is not a valid one. */
export function checkUpdate(update: UpdateStrategy): Finding[] {
  const { HealthCheck, MaxParallel, Canary, MinHealthyTime, HealthyDeadline, ProgressDeadline, Stagger } = update;
  return [
    !['checks', 'task_states', 'manual'].includes(HealthCheck) &&
      error(`Invalid health check given: ${quote(HealthCheck)}`, 'HealthCheck'),
    MaxParallel < 0 && error(`Max parallel can not be less than zero: ${MaxParallel} < 0`, 'MaxParallel'),
    Canary < 0 && error(`Canary count can not be less than zero: ${Canary} < 0`, 'Canary'),
    Canary === 0 &&
      update.AutoPromote &&
      error('Auto Promote requires a Canary count greater than zero', 'AutoPromote'),
    MinHealthyTime < 0 &&
      error(`Minimum healthy time may not be less than zero: ${time(MinHealthyTime)}`, 'MinHealthyTime'),
    HealthyDeadline <= 0 &&
      error(`Healthy deadline must be greater than zero: ${time(HealthyDeadline)}`, 'HealthyDeadline'),
    ProgressDeadline < 0 &&
      error(`Progress deadline must be zero or greater: ${time(ProgressDeadline)}`, 'ProgressDeadline'),
    MinHealthyTime >= HealthyDeadline &&
      error(
        `Minimum healthy time must be less than healthy deadline: ${time(MinHealthyTime)} >= ${time(HealthyDeadline)}`,
      ),
    ProgressDeadline !== 0 &&
      HealthyDeadline >= ProgressDeadline &&
      error(
        `Healthy deadline must be less than progress deadline: ${time(HealthyDeadline)} >= ${time(ProgressDeadline)}`,
      ),
    Stagger <= 0 && error(`Stagger must be greater than zero: ${time(Stagger)}`, 'Stagger'),
  ];
}

export const checkMigrate = ({
  MaxParallel,
  HealthCheck,
  MinHealthyTime,
  HealthyDeadline,
}: MigrateStrategy): Finding[] => [
  HealthCheck === '' && MaxParallel > 0 && error('Missing HealthCheck', 'HealthCheck'),
  MinHealthyTime > HealthyDeadline && error('MinHealthyTime must be less than HealthyDeadline'),
];

export const checkRestart = ({ Attempts, Interval, Delay, Mode }: RestartPolicy): Finding[] => [
  Interval < 5 * SECOND && error(`Interval can not be less than 5s (got ${time(Interval)})`, 'Interval'),
  Attempts === 0 && Mode === 'delay' && error('Restart policy "delay" with 0 attempts is ambiguous'),
  Attempts * Delay > Interval &&
    error(
      `Can't restart the group ${Attempts} times in an interval of ${time(Interval)} with a delay of ${time(Delay)}`,
    ),
];

const SHORTEST_DELAY = 5 * SECOND;
const SHORTEST_INTERVAL = 15 * SECOND;

export function checkReschedule(policy: ReschedulePolicy): Finding[] {
  const { Attempts, Interval, Delay, DelayFunction, MaxDelay, Unlimited } = policy;
  if (Attempts <= 0 && !Unlimited) return [];
  const findings = [
    Attempts > 0 &&
      Unlimited &&
      error(
        `Reschedule Policy with Attempts = ${Attempts}, Interval = ${time(Interval)}, and Unlimited = true is ambiguous. ` +
          'To limit the attempts, set unlimited = false',
      ),
    Delay < SHORTEST_DELAY && error(`Delay cannot be less than 5s (got ${time(Delay)})`, 'Delay'),
    !['constant', 'exponential', 'fibonacci'].includes(DelayFunction) &&
      error(
        `Invalid delay function ${quote(DelayFunction)}, must be one of: constant, exponential, fibonacci`,
        'DelayFunction',
      ),
    DelayFunction !== 'constant' &&
      MaxDelay < Math.max(Delay, SHORTEST_DELAY) &&
      error(
        `Max Delay cannot be less than Delay ${time(Math.max(Delay, SHORTEST_DELAY))} (got ${time(MaxDelay)})`,
        'MaxDelay',
      ),
    !Unlimited &&
      Interval < SHORTEST_INTERVAL &&
      error(`Interval cannot be less than 15s (got ${time(Interval)})`, 'Interval'),
  ];
  if (Unlimited || findings.some(Boolean)) return findings;
  const possible = attemptsThatFit(policy);
  return [
    possible < Attempts &&
      error(
        `Only ${possible} of ${Attempts} attempts can be made in ${time(Interval)} ` +
          `with initial delay ${time(Delay)} and delay function ${quote(DelayFunction)}. Set a longer interval`,
      ),
  ];
}

function attemptsThatFit({ Attempts, Interval, Delay, DelayFunction, MaxDelay }: ReschedulePolicy): number {
  if (DelayFunction === 'constant') return Math.floor(Interval / Delay);
  // Nomad compares the interval with the latest delay while delays grow, and adds them up only once they are capped.
  const isExponential = DelayFunction === 'exponential';
  let [previous, delay] = [0, Delay];
  let attempts = 0;
  for (; attempts < Attempts && delay <= MaxDelay; attempts++) {
    if (isExponential ? delay >= Interval : delay > Interval) return attempts;
    [previous, delay] = [delay, isExponential ? delay * 2 : previous + delay];
  }
  const capped = isExponential ? Math.ceil((Interval - previous) / MaxDelay) - 1 : Math.floor(Interval / MaxDelay);
  return attempts + capped;
}

export const checkDisconnect = ({ LostAfter, StopOnClientAfter }: NonNullable<TaskGroup['Disconnect']>): Finding[] => [
  LostAfter !== 0 &&
    StopOnClientAfter !== null &&
    error('Disconnect cannot be configured with both lost_after and stop_after'),
];
