// HCL's values and free-form blocks as the JSON that Nomad makes of them.

import { groupBy } from '../base/collections.ts';
import { type Range, span } from '../hcl/diagnostic.ts';
import type { Block, Body } from '../hcl/document.ts';
import { isMapping, isNumber, isSequence, toJson, type Value } from '../hcl/value.ts';
import { withHiddenOrigin } from './origins.ts';

/** As `toJson`, but a number that a double would spell differently stays text, so that a string gets every digit. */
export function toExactJson(value: Value): unknown {
  if (isSequence(value)) return value.items.map(toExactJson);
  if (isMapping(value)) return Object.fromEntries([...value.entries].map(([key, each]) => [key, toExactJson(each)]));
  if (!isNumber(value)) return value;
  return String(value.toNumber()) === value.toString() ? value.toNumber() : value.toString();
}

/** Each nested block, and outside JSON each argument that is an object, becomes a list of objects. A label adds a level. */
export function freeformOf({ body, headerRange }: Block): object {
  const entries = new Map<string, unknown>();
  for (const { name, value } of body.attributes) {
    if (value === undefined || value === null) continue;
    entries.set(name, isMapping(value) && body.syntax !== 'json' ? [toJson(value)] : toJson(value));
  }
  for (const [type, blocks] of groupBy(body.blocks, (block) => block.type)) {
    const underLabels = (block: Block): object =>
      block.labels.reduceRight((inner, label) => ({ [label]: [inner] }), freeformOf(block));
    entries.set(type, blocks.map(underLabels));
  }
  return withHiddenOrigin(Object.fromEntries(entries), { range: headerRange, rangeOf: (key) => rangeIn(body, key) });
}

const rangesByBody = new WeakMap<Body, ReadonlyMap<string, Range>>();

/** Where the argument, or else the first block, of this name was written. */
export function rangeIn(body: Body, key: string | undefined): Range | undefined {
  const ranges =
    rangesByBody.get(body) ??
    new Map([
      ...body.blocks.toReversed().map(({ type, headerRange }) => [type, headerRange] as const),
      ...body.attributes.map(({ name, nameRange, valueRange }) => [name, span(nameRange, valueRange)] as const),
    ]);
  rangesByBody.set(body, ranges);
  return key === undefined ? undefined : ranges.get(key);
}
