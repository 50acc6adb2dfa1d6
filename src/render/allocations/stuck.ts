import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import { plural } from '../../base/words.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import { describeStuck, describeWait, isStuck, stuckOf, waitOf } from '../../model/allocations/stuck.ts';
import { inOrderOfName } from '../../model/jobs/rollout.ts';
import { jobKey, shortId } from '../../model/record.ts';
import { printable, section } from '../text/layout.ts';
import type { SuggestFor } from '../text/shell.ts';

const MOST_SHOWN = 10;

type Standing = Pick<AllocationStub, 'DesiredStatus' | 'ClientStatus' | 'Stuck' | 'Waiting'>;

/** Nomad's clients know no such status, so over the API a stuck allocation keeps the one that it had. */
export const shownStatus = (allocation: Pick<Standing, 'ClientStatus' | 'Stuck'>): string =>
  isStuck(allocation) ? 'stuck' : allocation.ClientStatus;

/** Why an allocation cannot stop or may not start, if that is so. */
export function describeHoldUp(allocation: Standing): string | undefined {
  const [stuck, wait] = [stuckOf(allocation), waitOf(allocation)];
  if (stuck) return printable(describeStuck(stuck));
  return wait && printable(describeWait(wait));
}

/** What the first task that waits for a template or for Vault is missing. */
export function describeMissing({ DesiredStatus, TaskStates }: AllocationStub): string | undefined {
  if (DesiredStatus !== 'run') return undefined;
  for (const [name, { State, Events }] of Object.entries(TaskStates ?? {})) {
    const last = Events?.at(-1);
    const isWaiting = last?.Type === 'Template' || last?.Type === 'Vault';
    if (State === 'pending' && isWaiting) return printable(`task "${name}": ${last.DisplayMessage}`);
  }
  return undefined;
}

function holdUpLines(allocations: readonly AllocationStub[]): string {
  const lines = allocations.slice(0, MOST_SHOWN).map((each) => {
    const subject = printable(`${each.Name} on ${each.NodeName}`);
    return `${shortId(each.ID)}  ${subject}: ${describeHoldUp(each) ?? describeMissing(each) ?? printable(each.Stuck?.Reason ?? '')}`;
  });
  const hidden = allocations.length - lines.length;
  return [...lines, ...(hidden > 0 ? [`... and ${hidden} more`] : [])].join('\n');
}

export function formatHoldUps(allocations: readonly AllocationStub[]): string {
  const waiting = allocations.filter((each) => waitOf(each) || describeMissing(each));
  const held = [allocations.filter(isStuck), waiting].flatMap(inOrderOfName);
  return held.length > 0 ? section('Held Up', holdUpLines(held)) : '';
}

export function stuckStopError(
  stuck: readonly AllocationStub[],
  isPurgeLeft: boolean,
  suggestFor: SuggestFor,
): UserError {
  const jobs = [...new Map(stuck.map((each) => [jobKey(each), each])).values()];
  return new UserError(`${plural(stuck.length, 'allocation')} cannot be stopped.`, {
    code: 'failed',
    why: `${holdUpLines(stuck)}\nRemoval is retried until it works. Until then, ports and resources stay reserved.`,
    next: [
      ...jobs.map((job) => `See how it stands with: ${suggestFor(job)('job status', job.JobID)}`),
      ...(isPurgeLeft ? jobs : []).map(
        (job) => `To purge all the same: ${suggestFor(job)('job stop', ['-purge', '-detach'], job.JobID)}`,
      ),
    ].join('\n'),
  });
}

/** For those that were stuck on a node when it was removed. */
export const formatAbandoned = (allocations: readonly AllocationStub[]): string =>
  [
    chalk.yellow(`${plural(allocations.length, 'allocation')} could not be stopped, and may still run:`),
    holdUpLines(allocations),
    'Nothing is reserved for that any more. Removal is retried for as long as this agent runs.',
  ].join('\n');
