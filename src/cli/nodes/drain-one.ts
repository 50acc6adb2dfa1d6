import chalk from 'chalk';
import { isLocalCluster } from '../../client/local/local-address.ts';
import { cancelDrain, type DrainSite, readDrainSite, startDrain, watchDrain } from '../../client/nodes/drain.ts';
import { namedNode } from '../../client/nodes/nodes.ts';
import type { DrainSpec } from '../../model/nodes/node.ts';
import { formatDrainEvent, formatSilence, NOWHERE_TO_GO, nodeLabel } from '../../render/nodes/drain.ts';
import { paragraphs } from '../../render/text/layout.ts';
import { systemClock } from '../../system/clock.ts';
import { unlessInterrupted } from '../interrupt.ts';
import { confirm } from '../prompt.ts';
import type { DrainContext } from './drain-context.ts';
import { strandedAdvice } from './drain-preview.ts';

/** `node drain` with -enable, -disable or -monitor, for one node. It tells of each allocation. */
export async function drainOne(named: string | undefined, context: DrainContext): Promise<void> {
  const { api, flags, note } = context;
  const { record: node, isExact } = await namedNode(api, named, flags.self);
  if (flags.monitor) return monitor(await readDrainSite(api, node), context);
  const action = flags.enable ? 'Drain' : 'End the drain of';
  if (!isExact) await confirm(`${action} ${nodeLabel(node)} of ${api.endpoint.name}?`, flags);
  const site = await readDrainSite(api, node);
  if (flags.disable) return disable(site, context);
  if (site.isStranding) {
    const advice = (await isLocalCluster(flags.address)) && strandedAdvice([node], context);
    note(paragraphs(chalk.yellow(NOWHERE_TO_GO), advice));
  }
  return enableDrain(site, context);
}

export async function enableDrain(site: DrainSite, context: DrainContext): Promise<void> {
  const { api, flags, spec, meta, print } = context;
  await startDrain(api, site.node.ID, spec, meta);
  print(`Node "${site.node.ID}" drain strategy set`);
  if (flags.detach) sayUndo(site, context);
  else await watch(site, spec, context);
}

async function disable({ node, handle }: DrainSite, { api, flags, meta, suggest, print }: DrainContext): Promise<void> {
  await cancelDrain(api, node.ID, !flags['keep-ineligible'], meta);
  print(`Node "${node.ID}" drain strategy unset`);
  print(chalk.cyan(`Drain it again with: ${suggest('node drain', ['-enable'], handle)}`));
}

async function monitor(site: DrainSite, context: DrainContext): Promise<void> {
  if (site.drain) await watch(site, site.drain, context);
  else context.print(`No drain strategy set on node ${nodeLabel(site.node)}`);
}

async function watch(site: DrainSite, { IgnoreSystemJobs }: DrainSpec, context: DrainContext): Promise<void> {
  const { api, suggest, print, note } = context;
  const { node, live, handle } = site;
  const watched = { nodeId: node.ID, ignoresSystemJobs: IgnoreSystemJobs, before: live };
  let isUndone = false;
  try {
    const hasFinished = await unlessInterrupted(async (signal) => {
      const silence = formatSilence(node);
      if (silence) note(silence);
      print(chalk.dim('Watching. Ctrl-C stops the watching, not the drain.'));
      for await (const event of watchDrain(api, watched, signal)) {
        print(formatDrainEvent(event, node, systemClock.now()));
        isUndone = event.kind === 'canceled';
      }
    });
    if (!hasFinished) print(`\nThe drain goes on. Watch it with: ${suggest('node drain', ['-monitor'], handle)}`);
  } finally {
    if (isUndone) process.exitCode = 1;
    else sayUndo(site, context);
  }
}

function sayUndo({ node, handle }: DrainSite, { suggest, print }: DrainContext): void {
  const wasIneligible = node.SchedulingEligibility === 'ineligible' && !node.Drain;
  const undo = suggest('node drain', ['-disable', ...(wasIneligible ? ['-keep-ineligible'] : [])], handle);
  print(chalk.cyan(`Undo it with: ${undo}`));
}
