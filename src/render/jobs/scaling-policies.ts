import { sortBy, sortedEntries } from '../../base/collections.ts';
import type { ScalingPolicy } from '../../model/jobs/scaling-policy.ts';
import { fields, paragraphs, printable, printableLines, section, table } from '../text/layout.ts';
import type { IdView } from '../text/view.ts';
import { formatId } from '../text/view.ts';

type Row = Pick<ScalingPolicy, 'ID' | 'Enabled' | 'Type' | 'Target'>;

const WIDEST_FIRST = ['Namespace', 'Job', 'Group', 'Task'];

const formatTarget = ({ Target }: Row): string =>
  printable(
    sortBy(sortedEntries(Target), ([key]) => WIDEST_FIRST.indexOf(key))
      .map((pair) => pair.join(':'))
      .join(','),
  );

export function formatScalingPolicies(policies: readonly Row[], view: IdView): string {
  if (policies.length === 0) return 'No policies found';
  return table(sortBy(policies, formatTarget), [
    { title: 'ID', cell: ({ ID }) => formatId(ID, view) },
    { title: 'Enabled', cell: ({ Enabled }) => Boolean(Enabled) },
    { title: 'Type', cell: ({ Type }) => printable(Type) },
    { title: 'Target', cell: formatTarget },
  ]);
}

export const formatScalingPolicy = (policy: ScalingPolicy, view: IdView): string =>
  paragraphs(
    fields({
      ID: formatId(policy.ID, view),
      Enabled: Boolean(policy.Enabled),
      Target: formatTarget(policy),
      Min: policy.Min ?? '',
      Max: policy.Max ?? '',
    }),
    section('Policy:', printableLines(JSON.stringify(policy.Policy ?? {}, null, 2))),
  );
