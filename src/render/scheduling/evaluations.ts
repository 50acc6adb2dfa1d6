import { sortedEntries } from '../../base/collections.ts';
import { fromTimestamp } from '../../base/time.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import { type Evaluation, hasFailures } from '../../model/scheduling/evaluation.ts';
import type { EvaluationProgress } from '../../model/scheduling/evaluation-progress.ts';
import type { DesiredUpdates } from '../../model/scheduling/placement.ts';
import { formatAllocations } from '../allocations/allocations.ts';
import { allocationRow, type Stage } from '../rollout/progress.ts';
import { type Cell, type Column, fields, grid, paragraphs, printable, section, table } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';
import { formatTime } from '../text/units.ts';
import type { IdView } from '../text/view.ts';
import { formatId, formatWhen, type View } from '../text/view.ts';
import { formatPlacementFailures } from './placement.ts';

const failuresOf = (evaluation: Evaluation): Cell =>
  evaluation.Status === 'blocked' ? 'N/A - In Progress' : hasFailures(evaluation);

const CELLS = {
  ID: ({ ID }, view) => formatId(ID, view),
  Priority: ({ Priority }) => Priority,
  'Triggered By': ({ TriggeredBy }) => TriggeredBy,
  'Job ID': ({ JobID }) => printable(JobID),
  Namespace: ({ Namespace }) => Namespace,
  'Node ID': ({ NodeID = '' }, view) => formatId(NodeID, view),
  Status: ({ Status }) => formatStatus(Status),
  Description: ({ StatusDescription = '' }) => printable(StatusDescription),
  'Placement Failures': failuresOf,
} satisfies Record<string, (evaluation: Evaluation, view: IdView) => Cell>;

const tableOf =
  (...titles: readonly (keyof typeof CELLS)[]) =>
  (evaluations: readonly Evaluation[], view: IdView): string =>
    table(
      evaluations,
      titles.map((title): Column<Evaluation> => ({ title, cell: (each) => CELLS[title](each, view) })),
    );

const FIRST = ['ID', 'Priority', 'Triggered By'] as const;
export const formatEvaluations = tableOf(...FIRST, 'Job ID', 'Namespace', 'Node ID', 'Status', 'Placement Failures');
export const formatJobEvaluations = tableOf(...FIRST, 'Status', 'Placement Failures');
const formatRelated = tableOf(...FIRST, 'Node ID', 'Status', 'Description');

export function formatEvaluation(evaluation: Evaluation, placed: readonly AllocationStub[], view: View): string {
  const { RelatedEvals, FailedTGAllocs, BlockedEval } = evaluation;
  const isWaiting = RelatedEvals?.some(({ ID, Status }) => ID === BlockedEval && Status === 'blocked');
  return paragraphs(
    formatBasics(evaluation, view),
    RelatedEvals?.length ? section('Related Evaluations', formatRelated(RelatedEvals, view)) : '',
    formatAnnotations(evaluation, view),
    placed.length > 0 && section('Placed Allocations', formatAllocations(placed, view)),
    hasFailures(evaluation) && section('Failed Placements', formatPlacementFailures(FailedTGAllocs ?? {})),
    isWaiting && `Evaluation "${formatId(BlockedEval ?? '', view)}" waiting for additional capacity to place remainder`,
  );
}

function formatBasics(evaluation: Evaluation, view: View): string {
  const waitUntil = fromTimestamp(evaluation.WaitUntil);
  const id = (value = ''): string => formatId(value, view);
  return fields({
    ID: id(evaluation.ID),
    'Create Time': formatWhen(evaluation.CreateTime, view),
    'Modify Time': formatWhen(evaluation.ModifyTime, view),
    Status: formatStatus(evaluation.Status),
    'Status Description': printable(evaluation.StatusDescription || evaluation.Status),
    Type: evaluation.Type,
    TriggeredBy: evaluation.TriggeredBy,
    'Job ID': printable(evaluation.JobID),
    Namespace: evaluation.Namespace,
    'Node ID': id(evaluation.NodeID) || undefined,
    Priority: evaluation.Priority,
    'Placement Failures': failuresOf(evaluation),
    'Wait Until': waitUntil && formatTime(waitUntil),
    'Previous Eval': id(evaluation.PreviousEval),
    'Next Eval': id(evaluation.NextEval),
    'Blocked Eval': id(evaluation.BlockedEval),
  });
}

const HEADINGS: Readonly<Record<keyof DesiredUpdates, string>> = {
  Ignore: 'Ignore',
  Place: 'Place',
  Stop: 'Stop',
  InPlaceUpdate: 'InPlace',
  DestructiveUpdate: 'Destructive',
  Migrate: 'Migrate',
  Canary: 'Canary',
  Preemptions: 'Preemptions',
  RescheduleNow: 'Reschedule Now',
  RescheduleLater: 'Reschedule Later',
  Disconnect: 'Disconnect',
  Reconnect: 'Reconnect',
};

/** The headings after these are shown only if they count something. */
const HEADINGS_ALWAYS_SHOWN = 5;

function formatAnnotations({ PlanAnnotations }: Evaluation, { verbose }: IdView): string | false {
  const groups = sortedEntries(PlanAnnotations?.DesiredTGUpdates);
  const shown = (Object.keys(HEADINGS) as (keyof DesiredUpdates)[]).filter(
    (key, at) => verbose || at < HEADINGS_ALWAYS_SHOWN || groups.some(([, counts]) => counts[key] > 0),
  );
  const rows = groups.map(([name, counts]) => [printable(name), ...shown.map((key) => counts[key] ?? 0)]);
  const titles = ['Task Group', ...shown.map((key) => HEADINGS[key])];
  return groups.length > 0 && section('Plan Annotations', grid([titles, ...rows]));
}

export function evaluationStage({ evaluation, allocations, isOver }: EvaluationProgress, view: IdView): Stage {
  const { ID, JobID, Status, WaitUntil } = evaluation;
  const dueAt = Status === 'pending' ? fromTimestamp(WaitUntil) : undefined;
  const isFailure = Status === 'failed' || hasFailures(evaluation);
  return {
    state: !isOver ? 'active' : isFailure ? 'failed' : 'done',
    title: `Evaluation ${formatId(ID, view)} of "${printable(JobID)}": ${dueAt ? `due at ${formatTime(dueAt)}` : Status}`,
    rows: allocations.map((each) => allocationRow(each, view)),
  };
}
