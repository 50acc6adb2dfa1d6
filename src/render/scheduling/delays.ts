import chalk from 'chalk';
import { formatDuration, type Nanos } from '../../base/time.ts';
import { plural } from '../../base/words.ts';
import { describeWait } from '../../model/allocations/stuck.ts';
import { shortId } from '../../model/record.ts';
import type { DelayedAllocation } from '../../model/scheduling/explanation.ts';
import { indent, printable, wrap } from '../text/layout.ts';
import { formatAge } from '../text/units.ts';

/** An allocation that does not run yet or any more, and what it waits for. */
export const formatDelay = (delayed: DelayedAllocation, now: Nanos): string =>
  [
    printable(`${delayed.Name} (${shortId(delayed.ID)}) on ${delayed.NodeName}`),
    chalk.yellow(indent(wrapButForCommands(printable(describeDelay(delayed, now))))),
  ].join('\n');

/** A command that was broken over lines could not be pasted. */
function wrapButForCommands(text: string): string {
  const [prose = '', commands] = text.split(/(?<=Supply with:) (.*)/);
  return [wrap(prose, 76, 0), ...(commands?.split(/; (?=nomadish )/) ?? []).map((each) => indent(each))].join('\n');
}

function describeDelay(delay: DelayedAllocation, now: Nanos): string {
  const when = (time: Nanos): string => (time > now ? `in ${formatAge(time - now)}` : 'now');
  switch (delay.Kind) {
    case 'handover':
      return `${describeWait(delay.Wait)}.`;
    case 'node':
      return delay.NodeStatus === 'ready' ? 'Waiting for its node to take it up.' : `Its node is ${delay.NodeStatus}.`;
    case 'unknown':
      return [
        'Its node is disconnected.',
        delay.ReplacedAt === null ? 'It is not replaced yet,' : `It is replaced ${when(delay.ReplacedAt)},`,
        `and counts as lost ${when(delay.LostAt)}.`,
      ].join(' ');
    case 'task':
      return `Task "${delay.Task}" has waited ${formatAge(now - delay.Since)} at: ${delay.Message}`;
    case 'earlier-task':
      return `Waiting for the prestart task "${delay.Task}" to finish.`;
    case 'poststop':
      return `Waiting for the poststop task "${delay.Task}" to finish, which has no time limit.`;
    case 'restart':
      return `Task "${delay.Task}" waits out its restart delay, and starts again ${when(delay.At)}.`;
    case 'stuck':
      return `Stuck: ${delay.Reason}`;
    case 'reschedule':
      if (delay.At <= now) return 'Failed, and is due to be replaced.';
      return `Failed. It waits out its reschedule delay, and is replaced ${when(delay.At)}.`;
    case 'attempts-used':
      return delay.Attempts === 0
        ? 'Failed, and its reschedule block allows no replacement.'
        : `Failed, and has used up its ${plural(delay.Attempts, 'reschedule attempt')} in ${formatDuration(delay.Interval)}.`;
    case 'deployment-halted':
      return 'Failed, and is not replaced while its deployment is paused or failed.';
    case 'cut-short':
      return 'A drain stopped it, and batch work is not moved.';
    case 'failed-on-its-node':
      return 'Failed. Work that runs on every node is not rescheduled.';
  }
}
