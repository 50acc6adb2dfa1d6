import { formatDuration, MINUTE, SECOND } from '../../base/time.ts';
import { attr, block } from '../fields.ts';
import { bool, duration, integer, text, word } from '../kinds.ts';
import { atLeast, oneOf } from '../rules.ts';

const got = (complaint: string) => (value: number) => `${complaint}: ${formatDuration(value)}`;

export const update = block({
  Stagger: attr('stagger', duration, { default: 30 * SECOND, diff: false }),
  MaxParallel: attr('max_parallel', integer, { default: 1 }),
  HealthCheck: attr('health_check', word<'checks' | 'task_states' | 'manual' | ''>(), { default: 'checks' }),
  MinHealthyTime: attr('min_healthy_time', duration, { default: 10 * SECOND }),
  HealthyDeadline: attr('healthy_deadline', duration, { default: 5 * MINUTE }),
  ProgressDeadline: attr('progress_deadline', duration, { default: 10 * MINUTE }),
  Canary: attr('canary', integer, { default: 0 }),
  AutoRevert: attr('auto_revert', bool, { default: false }),
  AutoPromote: attr('auto_promote', bool, { default: false }),
});

export const migrate = block({
  MaxParallel: attr('max_parallel', integer, {
    default: 1,
    check: atLeast(0, (value) => `MaxParallel must be >= 0 but found ${value}`),
  }),
  HealthCheck: attr('health_check', word<'checks' | 'task_states' | ''>(), {
    default: 'checks',
    check: oneOf(['checks', 'task_states', ''], 'Invalid HealthCheck'),
  }),
  MinHealthyTime: attr('min_healthy_time', duration, {
    default: 10 * SECOND,
    check: atLeast(0, got('MinHealthyTime must be >= 0')),
  }),
  HealthyDeadline: attr('healthy_deadline', duration, {
    default: 5 * MINUTE,
    check: atLeast(0, got('HealthyDeadline must be >= 0')),
  }),
});

// What a restart or reschedule policy leaves unset depends on the job's type: see ../inherit.ts.

export const restart = block({
  Interval: attr('interval', duration, { default: 0 }),
  Attempts: attr('attempts', integer, { default: 0 }),
  Delay: attr('delay', duration, { default: 15 * SECOND }),
  Mode: attr('mode', word<'fail' | 'delay'>(), {
    default: 'fail',
    check: oneOf(['fail', 'delay'], 'Unsupported restart mode'),
  }),
  RenderTemplates: attr('render_templates', bool, { default: false, replaces: true }),
});

export const reschedule = block({
  Attempts: attr('attempts', integer, { default: 0 }),
  Interval: attr('interval', duration, { default: 0 }),
  Delay: attr('delay', duration, { default: 0 }),
  DelayFunction: attr('delay_function', word<'constant' | 'exponential' | 'fibonacci' | ''>(), { default: '' }),
  MaxDelay: attr('max_delay', duration, { default: 0 }),
  Unlimited: attr('unlimited', bool, { default: false }),
});

export const disconnect = block({
  LostAfter: attr('lost_after', duration, {
    default: 0,
    check: atLeast(0, 'lost_after cannot be a negative duration'),
  }),
  StopOnClientAfter: attr('stop_on_client_after', duration, {
    default: null,
    diffAs: 'nil if unset',
    check: atLeast(0, 'stop_after cannot be a negative duration'),
  }),
  Replace: attr('replace', bool, { default: true }),
  Reconcile: attr('reconcile', text, {
    default: 'best_score',
    check: oneOf(['best_score', 'keep_original', 'keep_replacement', 'longest_running', ''], 'reconcile is invalid'),
  }),
});
