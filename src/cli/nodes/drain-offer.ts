import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import { noticedRehearsal } from '../../client/contexts/rehearsal.ts';
import { addNode } from '../../client/local/local-nodes.ts';
import { readDrainSite } from '../../client/nodes/drain.ts';
import { handleOf, listNodes, namedNode, runningByNode } from '../../client/nodes/nodes.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import { formatNodeChoices, nodeLabel } from '../../render/nodes/drain.ts';
import { agrees, canAsk, nothingChanged } from '../prompt.ts';
import { chooseNode } from './choose-node.ts';
import type { DrainContext } from './drain-context.ts';
import { enableDrain } from './drain-one.ts';
import { previewDrain, strandedAdvice } from './drain-preview.ts';

/** `node drain` without a switch: shows what a drain would do, and asks. With nobody to ask, it builds on `argv`. */
export async function offerDrain(
  named: string | undefined,
  argv: readonly string[],
  context: DrainContext,
): Promise<void> {
  const { api, flags, print } = context;
  const isNamed = named !== undefined || flags.self;
  const node = isNamed ? (await namedNode(api, named, flags.self)).record : await choose(context);
  if (!node) return sayHow('NODE', argv, context);

  const wantsNode = await previewDrain([node], context);
  if (!canAsk()) {
    if (wantsNode) print(strandedAdvice([node], context));
    // A script that names a node expects a drain, and must not go on as if there had been one.
    if (isNamed) process.exitCode = 1;
    return sayHow(handleOf(node, await listNodes(api)), argv, context);
  }
  if (wantsNode && (await offerAnotherNode(node, context))) await previewDrain([node], context);
  if (!(await agrees(`Drain ${nodeLabel(node)} of ${api.endpoint.name}?`)))
    throw new UserError(`Node ${nodeLabel(node)} was not drained.`, { code: 'failed' });
  return enableDrain(await readDrainSite(api, node), context);
}

/** Undefined if there are several and nobody to ask. */
async function choose({ api, print }: DrainContext): Promise<NodeStub | undefined> {
  const nodes = await listNodes(api);
  if (nodes.length === 0) throw new UserError('There is no node to drain.', { code: 'not-found' });
  if (nodes.length === 1) return nodes[0];
  print(`${formatNodeChoices(nodes, await runningByNode(api))}\n`);
  return canAsk() ? chooseNode('Which node?', nodes) : undefined;
}

/** Says whether one was added. */
async function offerAnotherNode(drained: NodeStub, { api, suggest, print }: DrainContext): Promise<boolean> {
  const isWanted = await agrees('Add a node now?');
  if (isWanted === undefined) throw nothingChanged();
  if (!isWanted) return false;
  const { Name } = await addNode(api, {}, noticedRehearsal() && drained.ID);
  print(`Added ${Name}. Remove it with: ${suggest('node remove', Name)}\n`);
  return true;
}

function sayHow(handle: string, argv: readonly string[], { suggest, print }: DrainContext): void {
  const typed = argv.filter((word) =>
    /^--(deadline=|force$|no-deadline|ignore-system|detach|message=|meta=)/.test(word),
  );
  const command = suggest('node drain', ['-enable', ...typed.map((word) => word.slice(1))], handle);
  print(`Nothing was changed. ${chalk.cyan(`Drain it with: ${command}`)}`);
}
