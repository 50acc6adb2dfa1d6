import chalk from 'chalk';
import { SECOND } from '../../base/time.ts';
import { allocationsWithHealth } from '../../client/allocations/present-health.ts';
import { explainBriefly } from '../../client/explain/explain-briefly.ts';
import { readLastWords } from '../../client/jobs/follow-rollout.ts';
import { readJobReport } from '../../client/jobs/job-report.ts';
import { type AllocationStub, isLive, isWanted } from '../../model/allocations/allocation.ts';
import { isExit } from '../../model/allocations/task-failure.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import type { JobReport } from '../../model/jobs/job-report.ts';
import { type Trouble, troublesOf } from '../../model/jobs/rollout.ts';
import { type JobKey, jobKey, keyOfJob } from '../../model/record.ts';
import { hasFailures, isOpen } from '../../model/scheduling/evaluation.ts';
import { formatJobConcerns } from '../../render/allocations/health.ts';
import { describeTrouble, quoteLog } from '../../render/rollout/trouble.ts';
import { formatExplanation } from '../../render/scheduling/explanation.ts';
import { formatPlacementFailures } from '../../render/scheduling/placement.ts';
import { USUAL } from '../../render/scheduling/verdicts.ts';
import { indent, paragraphs, printable, section } from '../../render/text/layout.ts';
import { logBindings } from '../logs/log-page.ts';
import type { Snapshot } from '../model/model.ts';
import type { Binding, Page } from '../pages/page.ts';
import { TextPage } from '../pages/text-page.ts';
import type { Session } from '../session.ts';
import { revertedOf } from './deployment-rows.ts';

/** When many tasks crash together, a few of them tell the story. */
const MOST_TROUBLES = 3;
const LAST_LINES = 5;
/** An explanation reads every node and what runs on it. */
const EXPLAIN_EVERY = 5 * SECOND;

export const causePage = (session: Session, job: JobKey): Page =>
  new TextPage(session, {
    title: `explain ${job.JobID}`,
    load: (signal) => causeOf(session, job, signal),
    refreshEvery: EXPLAIN_EVERY,
    bindings: () => logBindings(session, { job: { ID: job.JobID, Namespace: job.Namespace } }),
  });

export const causeBinding = (session: Session, job: JobKey): Binding => ({
  keys: ['e'],
  label: 'explain',
  run: () => session.open(causePage(session, job)),
});

/** What went wrong with the job's tasks and checks, and then what `job explain` says. */
async function causeOf(session: Session, { JobID, Namespace }: JobKey, signal: AbortSignal): Promise<string> {
  const { api, clock, subject } = session;
  const [report, explanation] = await Promise.all([
    readJobReport(api, { ID: JobID, Namespace }, false),
    explainBriefly(api, ({ explainStoredJob }, via) => explainStoredJob(via, { JobID, Namespace }), signal),
  ]);
  const reverted = revertedIn(session.model.snapshot(), { JobID, Namespace });
  const failures = await Promise.all(troublesIn(report, reverted).map((trouble) => formatTrouble(session, trouble)));
  const view = { now: clock.now(), detail: USUAL, suggest: subject.suggestFor({ Namespace }) };
  return paragraphs(
    reverted && section(`Version ${reverted.JobVersion} Was Rolled Back`, printable(reverted.StatusDescription)),
    failures.length > 0 && section('Task Failures', failures.join('\n')),
    formatJobConcerns(await allocationsWithHealth(api, report.Allocations), view.now),
    explanation ? formatExplanation(explanation, { ...view, canAddNodes: api.endpoint.isLocal }) : recorded(report),
  );
}

function revertedIn({ jobs, deployments }: Snapshot, key: JobKey): Deployment | undefined {
  const job = jobs.find((each) => jobKey(keyOfJob(each)) === jobKey(key));
  return (
    job &&
    revertedOf(
      job,
      deployments.filter((each) => jobKey(each) === jobKey(key)),
    )
  );
}

/** Newest first, and one for each name. A failed rollout's count even after its allocations were stopped. */
function troublesIn({ Allocations, LatestDeployment }: JobReport, reverted: Deployment | undefined): Trouble[] {
  const failedVersion = LatestDeployment?.Status === 'failed' ? LatestDeployment.JobVersion : reverted?.JobVersion;
  const recovered = new Set(
    Allocations.filter((each) => isLive(each) && each.DeploymentStatus?.Healthy).map(({ Name }) => Name),
  );
  const matters = (each: AllocationStub): boolean =>
    each.JobVersion === failedVersion || (each.NextAllocation ? !recovered.has(each.Name) : isWanted(each));
  const byName = new Map<string, Trouble>();
  for (const trouble of Allocations.filter(matters).flatMap(troublesOf)) {
    const name = `${trouble.allocation.Name} ${trouble.task}`;
    if (!byName.has(name)) byName.set(name, trouble);
  }
  return [...byName.values()].slice(0, MOST_TROUBLES);
}

async function formatTrouble({ api }: Session, trouble: Trouble): Promise<string> {
  const lastWords = isExit(trouble.event) ? await readLastWords(api, trouble) : [];
  return [
    chalk.red(describeTrouble(trouble)),
    ...quoteLog(lastWords.slice(-LAST_LINES)).map((line) => indent(line)),
  ].join('\n');
}

/** All that is known without the nodes. */
function recorded({ Evaluations, LatestDeployment }: JobReport): string {
  const failures = Evaluations.find((each) => isOpen(each) && hasFailures(each))?.FailedTGAllocs;
  return paragraphs(
    failures && section('Placement Failure', formatPlacementFailures(failures)),
    LatestDeployment && section('Latest Deployment', printable(LatestDeployment.StatusDescription)),
    chalk.dim("Each node's reasons are left out: the token may not read nodes, or that took too long."),
  );
}
