import { shortId } from '../../model/record.ts';
import { type Evaluation, hasFailures, isOpen } from '../../model/scheduling/evaluation.ts';
import { printable } from '../../render/text/layout.ts';
import { memoized } from '../memoized.ts';
import { EVALUATIONS_KEPT } from '../model/model.ts';
import type { Page } from '../pages/page.ts';
import type { TableColumn } from '../pages/table-layout.ts';
import { TablePage } from '../pages/table-page.ts';
import type { Session } from '../session.ts';
import { allocationsPage } from './allocations.ts';
import { causeBinding } from './cause.ts';
import {
  ageColumn,
  type Condition,
  nameColumn,
  namespaceColumn,
  statusColumn,
  type Tone,
  textColumn,
} from './columns.ts';
import { describeBinding, ofEvaluation } from './describe.ts';
import { Loader } from './loader.ts';
import { countUnplaced, whyUnplaced } from './unplaced.ts';

const TONES: Readonly<Record<Evaluation['Status'], Tone>> = {
  blocked: 'bad',
  failed: 'bad',
  pending: 'busy',
  complete: 'good',
  canceled: 'over',
};

const conditionOf = ({ Status }: Evaluation): Condition => ({ word: Status, tone: TONES[Status] ?? 'over' });

const failureOf = (evaluation: Evaluation): string =>
  hasFailures(evaluation) && evaluation.Status !== 'canceled'
    ? `${whyUnplaced(evaluation)} (${countUnplaced(evaluation)} not placed)`
    : '';

const evaluationColumns = (spansNamespaces: boolean): TableColumn<Evaluation>[] => [
  nameColumn('JOB', ({ JobID }) => JobID),
  ...namespaceColumn<Evaluation>(spansNamespaces, ({ Namespace }) => Namespace),
  { title: 'ID', cell: ({ ID }) => shortId(ID), optional: 1 },
  textColumn('TRIGGER', ({ TriggeredBy }) => TriggeredBy, { least: 14 }),
  statusColumn(conditionOf),
  ageColumn(({ CreateTime }) => CreateTime),
  textColumn('NOTE', (each) => failureOf(each) || each.StatusDescription, { least: 16, optional: 2 }),
];

const openFirst = (all: readonly Evaluation[]): Evaluation[] => [
  ...all.filter(isOpen),
  ...all.filter((each) => !isOpen(each)),
];

export function evaluationsPage(session: Session): Page {
  const { model, api } = session;
  const latest = { reverse: true, per_page: EVALUATIONS_KEPT };
  const loader = new Loader(session, (signal) => model.loadEvaluations(api.get('/v1/evaluations', latest, signal)));
  const rowsOf = memoized(openFirst);
  const placedBy = ({ ID }: Evaluation): Page =>
    allocationsPage(session, { title: shortId(ID), only: ({ EvalID }) => EvalID === ID });
  return new TablePage<Evaluation>(session, {
    title: 'evaluations',
    rows: () => rowsOf(model.snapshot().evaluations),
    idOf: ({ ID }) => ID,
    columns: evaluationColumns(api.spansNamespaces),
    empty: () => loader.emptyLines(['There is no evaluation. One is made whenever a job needs scheduling.']),
    detail: (evaluation) => [failureOf(evaluation), printable(evaluation.StatusDescription ?? '')].filter(Boolean),
    status: () => loader.status() || (model.snapshot().evaluations.length >= EVALUATIONS_KEPT ? 'latest' : ''),
    rowBindings: (evaluation) => [
      { keys: ['enter'], label: 'allocations', run: () => session.open(placedBy(evaluation)) },
      causeBinding(session, evaluation),
      describeBinding(session, shortId(evaluation.ID), ofEvaluation(evaluation)),
    ],
    failure: loader.failure,
    close: loader.close,
  });
}
