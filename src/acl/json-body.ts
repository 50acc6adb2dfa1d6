import type { Attribute, Block, Body } from '../hcl/body.ts';
import { type Range, type SourceFile, span } from '../hcl/diagnostic.ts';
import { parseJsonTree } from '../hcl/json-syntax/tree.ts';
import { problem } from '../hcl/problems.ts';
import type { Expression } from '../hcl/syntax.ts';
import { tuple, type Value } from '../hcl/value.ts';

type JsonObject = Extract<Expression, { kind: 'object' }>;

/** JSON as the HCL that it stands for: an object is a block, and its keys are labels if `hasLabel` says so. */
export function bodyFromJson(file: SourceFile, hasLabel: (type: string) => boolean): Body {
  const bodyOf = ({ entries, range }: JsonObject): Body => {
    const attributes: Attribute[] = [];
    const blocks: Block[][] = [];
    for (const { key, value } of entries) {
      const name = String(valueFrom(key));
      const objects = objectsIn(value);
      if (objects) blocks.push(objects.flatMap((object) => blocksOf(name, key.range, object)));
      else attributes.push({ name, value: valueFrom(value), nameRange: key.range, valueRange: value.range });
    }
    return { attributes, blocks: blocks.flat(), range, syntax: 'json' };
  };

  const blocksOf = (type: string, typeRange: Range, object: JsonObject): Block[] => {
    const blockOf = (inner: JsonObject, labels: readonly Expression[]): Block => ({
      type,
      labels: labels.map((label) => String(valueFrom(label))),
      body: bodyOf(inner),
      typeRange,
      labelRanges: labels.map(({ range }) => range),
      headerRange: span(typeRange, labels[0]?.range ?? typeRange),
    });
    if (!hasLabel(type) || !object.entries.every(({ value }) => objectsIn(value))) return [blockOf(object, [])];
    return object.entries.flatMap(({ key, value }) => (objectsIn(value) ?? []).map((inner) => blockOf(inner, [key])));
  };

  const root = parseJsonTree(file);
  if (root.kind !== 'object') throw problem(root.range, 'Object required', 'A policy in JSON is one object.');
  return bodyOf(root);
}

const isObject = (expression: Expression): expression is JsonObject => expression.kind === 'object';

/** Undefined unless it is an object, or a list of them. */
function objectsIn(expression: Expression): readonly JsonObject[] | undefined {
  const items = expression.kind === 'tuple' ? expression.items : [expression];
  return items.length > 0 && items.every(isObject) ? items : undefined;
}

function valueFrom(expression: Expression): Value {
  if (expression.kind === 'tuple') return tuple(expression.items.map(valueFrom));
  return expression.kind === 'literal' ? expression.value : null;
}
