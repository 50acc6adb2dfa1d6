// HCL1 makes no difference between a block and an argument whose value is an object.

import { groupBy } from '../../base/collections.ts';
import type { Attribute, Block, Body } from '../body.ts';
import { span } from '../diagnostic.ts';
import { object, tuple, type Value } from '../value.ts';

/** Each nested block becomes a list of objects, and a label is one more level. */
export function objectOf({ attributes, blocks }: Body): Value {
  return object([
    ...attributes.map(({ name, value }) => [name, value ?? null] as const),
    ...[...groupBy(blocks, ({ type }) => type)].map(([type, each]) => [type, tuple(each.map(underLabels))] as const),
  ]);
}

const underLabels = ({ labels, body }: Block): Value =>
  labels.reduceRight((inner, label) => object([[label, tuple([inner])]]), objectOf(body));

/** In an HCL1 body, turns into arguments the blocks that a schema knows only as such. Leaves any other body as it is. */
export function withBlocksAsArguments(body: Body, isArgument: (name: string) => boolean): Body {
  if (body.syntax !== 'hcl1') return body;
  const attributes = new Map<string, Attribute>(body.attributes.map((each) => [each.name, each]));
  const blocks: Block[] = [];
  for (const block of body.blocks) {
    const { type: name, typeRange: nameRange } = block;
    if (!isArgument(name) || attributes.has(name)) blocks.push(block);
    else
      attributes.set(name, {
        name,
        value: underLabels(block),
        nameRange,
        valueRange: span(nameRange, block.body.range),
      });
  }
  return { ...body, attributes: [...attributes.values()], blocks };
}
