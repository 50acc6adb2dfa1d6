import chalk from 'chalk';
import { sumBy } from '../../base/collections.ts';
import { plural } from '../../base/words.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import type { PlacementMetrics } from '../../model/scheduling/placement.ts';
import { placementReasons } from '../../render/scheduling/placement.ts';
import { printable } from '../../render/text/layout.ts';
import { qualified } from '../actions/action.ts';
import type { Snapshot } from '../model/model.ts';
import type { Binding } from '../pages/page.ts';
import type { Session } from '../session.ts';
import { causePage } from './cause.ts';

/** How many allocations found no place. */
export const countUnplaced = ({ FailedTGAllocs }: Evaluation): number =>
  sumBy(Object.values(FailedTGAllocs ?? {}), ({ CoalescedFailures = 0 }) => CoalescedFailures + 1);

/** In a few words. */
export function whyUnplaced({ FailedTGAllocs }: Evaluation): string {
  const [metrics] = Object.values(FailedTGAllocs ?? {});
  return metrics ? printable(obstacleIn(metrics)) : '';
}

function obstacleIn(metrics: PlacementMetrics): string {
  const exhausted = Object.keys(metrics.DimensionExhausted ?? {});
  const unmet = Object.keys(metrics.ConstraintFiltered ?? {});
  if (exhausted.length > 0) return `out of ${exhausted.join(', ')}`;
  if (unmet.length > 0) return `ruled out by ${unmet.join(', ')}`;
  return metrics.NodesEvaluated === 0 ? 'no node is eligible' : (placementReasons(metrics)[0] ?? 'no node fits');
}

/** For the header, since a job that cannot be placed has no allocation to show it. Empty if there is none. */
export function unplacedLine({ unplaced }: Snapshot, takesKeys: boolean): string {
  const [first, another] = unplaced;
  if (!first) return '';
  const names = unplaced.slice(0, 10).map((each) => qualified(each.JobID, each));
  const [subject, rest] = another ? [plural(unplaced.length, 'job'), names.join(', ')] : [names[0], whyUnplaced(first)];
  const hint = takesKeys ? ` (${chalk.bold.cyan('u')} explains)` : '';
  return `${chalk.red(`${subject} cannot be placed`)}${hint}: ${rest}`;
}

export function unplacedBindings(session: Session): Binding[] {
  const { unplaced } = session.model.snapshot();
  const run = async (): Promise<void> => {
    const options = unplaced.map((each) => ({
      label: `${qualified(each.JobID, each)}: ${whyUnplaced(each)}`,
      value: each,
    }));
    const job = options.length > 1 ? await session.choose({ question: 'Explain which job?', options }) : unplaced[0];
    if (job) session.open(causePage(session, job));
  };
  return unplaced.length > 0 ? [{ keys: ['u'], label: 'explain what is unplaced', quiet: true, run }] : [];
}
