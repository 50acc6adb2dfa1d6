import { Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { naturalOrder, plural, printable } from '../../base/words.ts';
import type { Api } from '../../client/api/api.ts';
import { hint } from '../../client/api/hint.ts';
import { readEach } from '../../client/api/read-each.ts';
import { unless } from '../../client/api/unless.ts';
import { listNodes, namedNode, readNode } from '../../client/nodes/nodes.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import { listOf } from '../../render/text/layout.ts';

export const nodeFilterFlag = Flags.string({
  helpValue: 'EXPRESSION',
  summary: 'Act on every node that matches, as in: Meta.rack == "r1"',
});

export function requireNode(api: Api, named: string | undefined): string {
  if (named !== undefined) return named;
  throw new UserError('Name a node, or give -filter.', {
    code: 'invalid',
    next: `List the nodes with: ${hint(api, 'node status')}`,
  });
}

/** At least one. It is judged here, on whole nodes: a cluster's own filter sees neither meta nor attributes. */
export async function nodesMatching(api: Api, expression: string, named: readonly string[]): Promise<NodeStub[]> {
  if (named.length > 0) throw new UserError('Name nodes or give -filter, not both.', { code: 'invalid' });
  const { compileFilter } = await import('../../filter/filter.ts');
  const matches = compileFilter(expression);
  const found = await readEach(await listNodes(api), async (stub) => {
    const node = await unless('not-found', readNode(api, stub.ID));
    return node && matches({ ...stub, ...node }) ? [stub] : [];
  });
  const nodes = found.flat().sort((a, b) => naturalOrder(a.Name, b.Name));
  if (nodes.length > 0) return nodes;
  throw new UserError(`No node matches the filter: ${printable(expression)}`, {
    code: 'not-found',
    next: 'Filters name the fields that "node status -json NODE" shows, as in: Meta.rack == "r1"',
  });
}

/** Those that the filter matches, or else each that is named, once. */
export async function chosenNodes(
  api: Api,
  named: readonly string[],
  { filter, self }: { readonly filter?: string | undefined; readonly self: boolean },
): Promise<NodeStub[]> {
  if (filter !== undefined) return nodesMatching(api, filter, named);
  const found = await readEach(named.length > 0 ? named : [undefined], (word) => namedNode(api, word, self));
  return [...new Map(found.map(({ record }) => [record.ID, record])).values()];
}

export function describeNodes(nodes: readonly Pick<NodeStub, 'Name'>[]): string {
  const names = nodes.map(({ Name }) => printable(Name));
  return `${plural(nodes.length, 'node')} (${listOf(names, 5)})`;
}
