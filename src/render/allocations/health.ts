import type { Nanos } from '../../base/time.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import { inOrderOfName } from '../../model/jobs/rollout.ts';
import { shortId } from '../../model/record.ts';
import { excerptOf, nameOfCheck } from '../../model/services/check.ts';
import type { Concern, LiveHealth } from '../../model/services/live-health.ts';
import { printable, section } from '../text/layout.ts';
import { formatAge } from '../text/units.ts';
import { quoteOutput } from './checks.ts';

const MOST_CONCERNS_SHOWN = 10;

/** What has yet to give its first result is no cause for alarm. */
const faultsIn = (health: LiveHealth | undefined): Concern[] =>
  health?.Concerns.filter(({ Status }) => Status !== 'pending') ?? [];

/** Those that the task's own events do not already tell of. */
export const findingsIn = (health: LiveHealth | undefined): Concern[] =>
  faultsIn(health).filter(({ Kind }) => Kind !== 'restart');

function subjectOf({ Kind, Name, Service = '', Status }: Concern): [subject: string, state: string] {
  if (Kind === 'check') return [nameOfCheck(Name, Service), Status === 'warning' ? 'warning' : 'failing'];
  return Kind === 'container' ? [`The container of task "${Name}"`, 'unhealthy'] : [`Task "${Name}"`, 'restarting'];
}

function headline(concern: Concern, now: Nanos): string {
  const [subject, state] = subjectOf(concern);
  const { Since } = concern;
  return printable(`${subject} ${Since === null ? `is ${state}` : `has been ${state} for ${formatAge(now - Since)}`}`);
}

/** On one line, and with no age, which would not hold still. */
export function describeConcern({ Kind, Name, Output }: Concern): string {
  const excerpt = excerptOf(Output);
  return printable(`${Kind === 'check' ? Name : `Container of ${Name}`}${excerpt && `: ${excerpt}`}`);
}

/** The section of `alloc status`. */
export function formatConcerns(health: LiveHealth | undefined, now: Nanos): string | false {
  const lines = faultsIn(health).flatMap((concern) => [`${headline(concern, now)}.`, ...quoteOutput(concern.Output)]);
  return lines.length > 0 && section('Health Concerns', lines.join('\n'));
}

/** The section of `job status`. */
export function formatJobConcerns(allocations: readonly AllocationStub[], now: Nanos): string | false {
  const lines = inOrderOfName(allocations).flatMap(({ ID, Health }) =>
    findingsIn(Health).map((concern) => {
      const excerpt = printable(excerptOf(concern.Output));
      return `${shortId(ID)}  ${headline(concern, now)}${excerpt && `: ${excerpt}`}`;
    }),
  );
  const hidden = lines.length - MOST_CONCERNS_SHOWN;
  const shown = [...lines.slice(0, MOST_CONCERNS_SHOWN), ...(hidden > 0 ? [`... and ${hidden} more`] : [])];
  return shown.length > 0 && section('Health Concerns', shown.join('\n'));
}
