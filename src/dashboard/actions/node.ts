import { UserError } from '../../base/errors.ts';
import { HOUR } from '../../base/time.ts';
import { plural } from '../../base/words.ts';
import { resolveNode } from '../../client/lookup/resolve.ts';
import { cancelDrain, readDrainSite, startDrain, watchDrain } from '../../client/nodes/drain.ts';
import { setEligibility } from '../../client/nodes/nodes.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { DrainSpec } from '../../model/nodes/node.ts';
import { nodeLabel } from '../../render/nodes/drain.ts';
import { formatDrainForecast } from '../../render/nodes/drain-forecast.ts';
import type { WatchedNode } from '../model/watched.ts';
import type { Binding } from '../pages/page.ts';
import type { Session } from '../session.ts';
import { action, agreesTo, type Target } from './action.ts';

interface NodeTarget extends Target {
  readonly node: WatchedNode;
}

/** That of `node drain` without flags. */
const USUAL_DRAIN: DrainSpec = { Deadline: HOUR, IgnoreSystemJobs: false };

export function nodeActions(session: Session, node: WatchedNode): Binding[] {
  const target = { session, node, name: `node ${nodeLabel(node)}` };
  if (node.Drain) return [action('r', 'cancel drain', cancel, target)];
  return [
    action('r', 'drain', drain, target),
    action('c', `make ${otherEligibility(node)}`, toggleEligibility, target),
  ];
}

const otherEligibility = ({ SchedulingEligibility }: WatchedNode): WatchedNode['SchedulingEligibility'] =>
  SchedulingEligibility === 'eligible' ? 'ineligible' : 'eligible';

async function drain(target: NodeTarget): Promise<void> {
  const { session, name } = target;
  const { api } = session;
  const { readDrainForecast } = await import('../../client/explain/explain.ts');
  const [{ record: node }, forecast] = await Promise.all([
    resolveNode(api, target.node.ID),
    readDrainForecast(api, [target.node.ID], USUAL_DRAIN),
  ]);
  // The dialog folds lines to its own width.
  const details = formatDrainForecast(forecast, [node], USUAL_DRAIN, session.suggest, Infinity);
  if (!(await agreesTo(session, `Drain ${name}`, details))) return;
  const { live } = await readDrainSite(api, node);
  await startDrain(api, node.ID, USUAL_DRAIN, {});
  session.say(`Draining ${name}…`);
  await tellEndOfDrain(target, live);
}

async function tellEndOfDrain({ session, node, name }: NodeTarget, before: readonly Allocation[]): Promise<void> {
  const watch = { nodeId: node.ID, ignoresSystemJobs: USUAL_DRAIN.IgnoreSystemJobs, before };
  for await (const event of watchDrain(session.api, watch, session.signal)) {
    if (event.kind !== 'stopped') continue;
    if (event.stuckAllocations > 0) {
      throw new UserError(`Drained ${name}, but for ${plural(event.stuckAllocations, 'stuck allocation')}.`, {
        code: 'failed',
        next: `See why with: ${session.suggest('node status', node.ID)}`,
      });
    }
    session.say(`Drained ${name}. It takes no work until it is made eligible.`);
  }
}

async function cancel({ session, node, name }: NodeTarget): Promise<void> {
  const details = 'It takes work again. What has moved stays where it is.';
  if (!(await agreesTo(session, `Cancel the drain of ${name}`, details))) return;
  await cancelDrain(session.api, node.ID, true, {});
  session.say(`Cancelled the drain of ${name}.`);
}

async function toggleEligibility({ session, node, name }: NodeTarget): Promise<void> {
  const eligibility = otherEligibility(node);
  const details = eligibility === 'eligible' ? 'It takes work again.' : 'It takes no new work, and keeps what it runs.';
  if (!(await agreesTo(session, `Make ${name} ${eligibility}`, details))) return;
  await setEligibility(session.api, node.ID, eligibility);
  session.say(`Made ${name} ${eligibility}.`);
}
