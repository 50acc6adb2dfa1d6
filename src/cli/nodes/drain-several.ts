import chalk from 'chalk';
import { plural, printable, type Word } from '../../base/words.ts';
import { readEach } from '../../client/api/read-each.ts';
import { cancelDrain } from '../../client/nodes/drain.ts';
import { jobsWithoutPlace, startDrains, watchDrains } from '../../client/nodes/drain-several.ts';
import { readNode } from '../../client/nodes/nodes.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import { jobKey } from '../../model/record.ts';
import { nodeLabel } from '../../render/nodes/drain.ts';
import { listOf } from '../../render/text/layout.ts';
import { unlessInterrupted } from '../interrupt.ts';
import { confirm } from '../prompt.ts';
import type { DrainContext } from './drain-context.ts';
import { describeNodes } from './node-filter.ts';

interface Setting extends DrainContext {
  /** What names the same nodes in another command. */
  readonly selection: readonly Word[];
}

/** `node drain` for a set of nodes. It tells of nodes, since their allocations are too many to follow. */
export async function drainSeveral(nodes: readonly NodeStub[], setting: Setting): Promise<void> {
  const { api, flags, spec, meta, selection, suggest, print } = setting;
  if (flags.monitor) return watch(nodes, setting);
  const action = flags.disable ? 'End the drain of' : 'Drain';
  await confirm(`${action} ${describeNodes(nodes)} of ${api.endpoint.name}?`, flags);
  if (flags.disable) {
    await readEach(nodes, ({ ID }) => cancelDrain(api, ID, !flags['keep-ineligible'], meta));
    return print(`Drain strategy unset on ${describeNodes(nodes)}`);
  }
  try {
    await startDrains(api, nodes, spec, meta);
    print(`Drain strategy set on ${describeNodes(nodes)}`);
    if (!flags.detach) await watch(nodes, setting);
  } finally {
    print(chalk.cyan(`Undo it with: ${suggest('node drain', ['-disable'], ...selection)}`));
  }
}

async function watch(nodes: readonly NodeStub[], { api, selection, suggest, print }: Setting): Promise<void> {
  const hasFinished = await unlessInterrupted(async (signal) => {
    print(chalk.dim('Watching. Ctrl-C stops the watching, not the drains.'));
    let count = 0;
    for await (const node of watchDrains(api, nodes, signal)) {
      const status = (await readNode(api, node.ID)).LastDrain?.Status;
      if (status === 'canceled') process.exitCode = 1;
      print(`${status ? `Drain ${status}` : 'No drain'} on node ${nodeLabel(node)}, ${++count} of ${nodes.length}`);
    }
  });
  if (!hasFinished)
    return print(`\nThe drains go on. Watch them with: ${suggest('node drain', ['-monitor'], ...selection)}`);
  const stranded = [...new Set((await jobsWithoutPlace(api)).map((job) => printable(jobKey(job))))].sort();
  if (stranded.length > 0)
    print(chalk.yellow(`Work of ${plural(stranded.length, 'job')} waits for a place: ${listOf(stranded, 10)}`));
}
