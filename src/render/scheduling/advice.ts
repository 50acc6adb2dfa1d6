import { quoteWord, type Word } from '../../base/words.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import { awaitsPromotion } from '../../model/jobs/rollout.ts';
import { shortId } from '../../model/record.ts';
import {
  beyondEveryNode,
  closedAmong,
  type Explanation,
  type GroupExplanation,
  type Hold,
  lacksOnlyNodes,
  missesConsul,
} from '../../model/scheduling/explanation.ts';
import { dispatchCommand } from '../jobs/dispatch.ts';
import { printable } from '../text/layout.ts';
import type { Suggest } from '../text/shell.ts';
import { storageAdvice } from '../volumes/storage-advice.ts';
import { volumeAdvice } from '../volumes/volumes.ts';
import { fits } from './verdicts.ts';

/** What it takes to say which command comes next. */
export interface Advisor {
  readonly suggest: Suggest;
  readonly canAddNodes?: boolean;
  /** The line that suggests `cluster fit`, if that would get the job placed. */
  readonly cure?: string | undefined;
}

/** The commands that follow the short form. `subject` are the words with which `job explain` names the job. */
export const placementAdvice = (
  explanation: Explanation | undefined,
  subject: readonly Word[],
  advisor: Advisor,
): string[] => [
  ...(explanation ? remedies(explanation, advisor) : advisor.cure ? [advisor.cure] : []),
  `See every node's reasons with: ${advisor.suggest('job explain', ...subject)}`,
];

export const promotionAdvice = (jobId: string, { suggest }: Advisor): string =>
  `Promote them with: ${suggest('job promote', jobId)}`;

/** Nomad has no command for it, only a route. */
export function verdictAdvice({ ID }: Deployment, allocation: AllocationStub, { suggest }: Advisor): string[] {
  const body = JSON.stringify({ DeploymentID: ID, HealthyAllocationIDs: [allocation.ID] });
  return [
    `Call ${printable(allocation.Name)} healthy with:`,
    `  echo ${quoteWord(body)} | ${suggest('operator api', `/v1/deployment/allocation-health/${ID}`)}`,
    'With UnhealthyAllocationIDs instead, the deployment fails.',
  ];
}

export const resumeAdvice = (jobId: string, { suggest }: Advisor): string =>
  `Resume it with: ${suggest('deployment resume', jobId)}`;

export const revertAdvice = (jobId: string, { suggest }: Advisor): string =>
  `Find a version to go back to with: ${suggest('job history', jobId)}`;

/** The command that a deployment waits for, if it will not go on by itself. */
export function deploymentAdvice(deployment: Deployment, advisor: Advisor): string | undefined {
  if (deployment.Status === 'paused') return `The deployment is paused. ${resumeAdvice(deployment.JobID, advisor)}`;
  if (awaitsPromotion(deployment)) return `The canaries are healthy. ${promotionAdvice(deployment.JobID, advisor)}`;
  return undefined;
}

/** Only for a real Nomad, since every local node has the built-in catalog. */
const CONSUL_ADVICE = [
  'No node has Consul, which a service needs unless it names another provider.',
  'Set provider = "nomad" in each service block.',
];

const remedies = (explanation: Explanation, advisor: Advisor): string[] =>
  explanation.Groups.some(({ Nodes }) => missesConsul(Nodes))
    ? CONSUL_ADVICE
    : [
        ...roomAdvice(explanation, advisor),
        ...volumesAdvice(explanation, advisor),
        ...(advisor.cure ? [advisor.cure] : []),
      ];

function volumesAdvice({ Groups }: Explanation, { suggest, cure }: Advisor): Set<string> {
  const lines = Groups.filter(isUnplaceable).flatMap(({ Nodes }) => [
    ...(cure ? [] : volumeAdvice(Nodes, suggest)),
    ...storageAdvice(Nodes, suggest, { canFit: Boolean(cure) }),
  ]);
  return new Set(lines);
}

function roomAdvice(explanation: Explanation, { suggest, canAddNodes, cure }: Advisor): string[] {
  const closed = explanation.Groups.filter(isUnplaceable).flatMap(({ Nodes }) => closedAmong(Nodes));
  const stopped = closed.find(({ standing }) => standing === 'down' || standing === 'disconnected');
  const ineligible = closed.find(({ standing }) => standing === 'ineligible');
  return [
    canAddNodes && stopped && `Bring a node back with: ${suggest('node start', stopped.name)}`,
    ineligible && `Let a node take work again with: ${suggest('node eligibility', ['-enable'], ineligible.name)}`,
    canAddNodes && !cure && wantsAnotherNode(explanation) && `Make room with: ${suggest('node add')}`,
    ...(cure ? [] : explanation.Groups.filter(isUnplaceable).map(sizeAdvice)),
  ].flatMap((line) => line || []);
}

function sizeAdvice({ Name, Nodes }: GroupExplanation): string | undefined {
  const excess = beyondEveryNode(Nodes);
  return (
    excess && `No node has ${excess.Wanted} of ${excess.Check} in all. Ask for less in group "${printable(Name)}".`
  );
}

export const isUnplaceable = ({ Unplaced, Count, Nodes }: GroupExplanation): boolean =>
  Nodes.length > 0 && (Unplaced > 0 || (Count === null && !Nodes.some(fits)));

const wantsAnotherNode = ({ Groups }: Explanation): boolean =>
  Groups.some(
    ({ Count, Unplaced, Nodes }) => Count !== null && Unplaced > 0 && lacksOnlyNodes(Nodes) && !beyondEveryNode(Nodes),
  );

export function nextSteps(explanation: Explanation, advisor: Advisor): string[] {
  const { suggest } = advisor;
  const { JobID, IsSubmitted, Holds, Groups } = explanation;
  const parameters = Holds.find((hold) => hold.Kind === 'parameterized')?.Parameters;
  const isHeld = (kind: Hold['Kind']): boolean => Holds.some(({ Kind }) => Kind === kind);
  const delayed = Groups.flatMap(({ Delayed }) => Delayed);
  const isGivenUp = delayed.some(({ Kind }) => Kind === 'attempts-used' || Kind === 'failed-on-its-node');
  return [
    isHeld('promotion') && promotionAdvice(JobID, advisor),
    isHeld('paused') && resumeAdvice(JobID, advisor),
    isHeld('failed') && revertAdvice(JobID, advisor),
    IsSubmitted && parameters && `Launch one with: ${dispatchCommand(JobID, parameters, suggest)}`,
    IsSubmitted && isHeld('periodic') && `Launch one now with: ${suggest('job periodic force', JobID)}`,
    isHeld('scheduler-paused') &&
      `Resume it with: ${suggest('operator scheduler set-config', ['-pause-eval-broker=false'])}`,
    delayed[0] && `See more with: ${suggest('alloc status', shortId(delayed[0].ID))}`,
    isGivenUp && `Try again with: ${suggest('job eval', ['-force-reschedule'], JobID)}`,
    ...remedies(explanation, advisor),
  ].flatMap((line) => line || []);
}
