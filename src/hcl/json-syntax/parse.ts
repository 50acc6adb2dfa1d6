// HCL's JSON syntax. A block and an object look alike there, so it is read with an outline of the blocks to expect.

import type { Range, SourceFile } from '../diagnostic.ts';
import { alreadySet, type ParsedFile, parseLoneExpression, parseLoneTemplate } from '../parser/parse.ts';
import { Problems, problem } from '../problems.ts';
import type { AttributeSyntax, BlockSyntax, BodySyntax, Expression, ExpressionOf } from '../syntax.ts';
import { parseJsonTree } from './tree.ts';

export interface Outline {
  /** Whatever is not a block is an argument. */
  blockNamed(type: string): BlockOutline | undefined;
  /** What an argument's strings are. Without this, they are templates. */
  stringsOf?(name: string): Strings;
}

export interface BlockOutline {
  readonly labels: number;
  inside(labels: readonly string[]): Outline;
}

type Strings = 'template' | 'expression' | 'text';

const COMMENT = '//';

export const ONLY_ARGUMENTS: Outline = { blockNamed: () => undefined };

export const isJsonSyntax = ({ text }: SourceFile): boolean => /^\s*\{\s*["}]/.test(text);

export function parseJsonFile(file: SourceFile, outline: Outline): ParsedFile {
  const problems = new Problems();
  const body = problems.withinLimits(() => problems.recover(() => bodyOf(parseJsonTree(file), outline, problems)));
  const range = { file, start: 0, end: file.text.length };
  return { body: body ?? { attributes: [], blocks: [], range }, diagnostics: problems.list };
}

interface Property {
  readonly name: string;
  readonly nameRange: Range;
  readonly value: Expression;
}

/** Of an object, or of each in a list. A name may come twice. */
const propertiesOf = (node: Expression): Property[] =>
  itemsOf(node).flatMap((item) => {
    if (item.kind !== 'object') {
      throw problem(item.range, 'Incorrect JSON value type', 'An object is required here, for a block or its name.');
    }
    return item.entries.map(({ key, value }) => ({
      name: String((key as ExpressionOf<'literal'>).value),
      nameRange: key.range,
      value,
    }));
  });

function itemsOf(node: Expression): readonly Expression[] {
  if (node.kind === 'tuple') return node.items;
  return node.kind === 'literal' && node.value === null ? [] : [node];
}

function bodyOf(node: Expression, outline: Outline, problems: Problems): BodySyntax {
  const attributes = new Map<string, AttributeSyntax>();
  const blocks: BlockSyntax[][] = [];
  for (const property of propertiesOf(node)) {
    const { name, nameRange, value } = property;
    if (name === COMMENT) continue;
    const [block, earlier] = [outline.blockNamed(name), attributes.get(name)];
    problems.recover(() => {
      if (earlier) throw problem(nameRange, 'Attribute redefined', alreadySet(earlier));
      if (block) blocks.push(blocksIn(value, { type: property, labels: [], outline: block }, problems));
      else
        attributes.set(name, { name, nameRange, expression: reread(value, outline.stringsOf?.(name) ?? 'template') });
    });
  }
  return { attributes: [...attributes.values()], blocks: blocks.flat(), range: node.range, syntax: 'json' };
}

/** As much of a block's header as has been read. */
interface Header {
  readonly type: Property;
  readonly labels: readonly Property[];
  readonly outline: BlockOutline;
}

/** Each label is one more level of objects. */
function blocksIn(node: Expression, header: Header, problems: Problems): BlockSyntax[] {
  const { type, outline } = header;
  if (header.labels.length < outline.labels) {
    const named = propertiesOf(node);
    if (named.length === 0) {
      const detail = `It needs a name, as in: "${type.name}": { "example": { ... } }`;
      throw problem(node.range, `Missing name for ${type.name}`, detail);
    }
    return named.flatMap((label) => blocksIn(label.value, { ...header, labels: [...header.labels, label] }, problems));
  }
  const labels = header.labels.map(({ name }) => name);
  const labelRanges = header.labels.map(({ nameRange }) => nameRange);
  return itemsOf(node).map((item) => ({
    type: type.name,
    labels,
    body: bodyOf(item, outline.inside(labels), problems),
    typeRange: type.nameRange,
    labelRanges,
    // The blocks of a list share their header, so each is known by its brace.
    headerRange: item === node ? (labelRanges.at(-1) ?? type.nameRange) : { ...item.range, end: item.range.start + 1 },
  }));
}

function reread(node: Expression, strings: Strings): Expression {
  if (node.kind === 'tuple') return { ...node, items: node.items.map((item) => reread(item, strings)) };
  if (node.kind === 'object') {
    const entries = node.entries.map(({ key, value }) => ({
      key: reread(key, strings),
      value: reread(value, strings),
    }));
    return { ...node, entries };
  }
  if (node.kind !== 'literal' || typeof node.value !== 'string' || strings === 'text') return node;
  if (strings === 'template' && !/[$%]\{/.test(node.value)) return node;
  const { value: text, range } = node;
  // JSON's escapes shift the places in a string, so it counts as a file. Finding its column would be slow in the one
  // long line that tools write, so it is named by its offset.
  const file = { name: `<string at character ${range.start + 1} of ${range.file.name}>`, text };
  if (strings === 'expression') return parseLoneExpression(file);
  return { kind: 'parentheses', inner: parseLoneTemplate(file), range };
}
