// Walks the schema and a file's blocks side by side. It reports each problem and carries on.

import { groupBy } from '../base/collections.ts';
import { didYouMean, plural } from '../base/words.ts';
import { type Diagnostic, errorAt, formatRange, type Range, span } from '../hcl/diagnostic.ts';
import type { Attribute, Body, Block as HclBlock } from '../hcl/document.ts';
import { withBlocksAsArguments } from '../hcl/hcl1/objects.ts';
import {
  type Block,
  type BlockField,
  type Contents,
  type Entry,
  type Field,
  unsetValue,
  type ValueField,
} from './fields.ts';
import { freeformOf, rangesIn, toExactJson } from './hcl-values.ts';
import { withOrigin } from './origins.ts';
import { formatPath } from './problem.ts';

type Report = (diagnostic: Diagnostic) => void;

const isMap = ({ kind }: ValueField): boolean => kind.form === 'map' || kind.form === 'freeform';
const mayBeArgument = (field: Field): boolean => field.holds === 'value' && (!isMap(field) || !!field.asArgument);
const mayBeBlock = (field: Field): boolean => field.holds !== 'value' || (isMap(field) && field.asArgument !== 'only');

const unsaidValue = (field: Field): unknown =>
  field.holds === 'value' && field.eager ? field.default : unsetValue(field);

interface Vocabulary {
  readonly fields: readonly Entry[];
  /** What an empty block gives. Copying this is far quicker than adding the fields one by one. */
  readonly unsaid: Contents;
  readonly hasLabel: boolean;
  readonly argumentNames: string[];
  readonly blockNames: string[];
}

const vocabularies = new WeakMap<Block, Vocabulary>();

function vocabularyOf(schema: Block): Vocabulary {
  const known = vocabularies.get(schema);
  if (known) return known;
  const all = Object.values(schema.fields);
  const namesOf = (test: (field: Field) => boolean): string[] => all.filter(test).flatMap(({ hcl }) => hcl ?? []);
  const vocabulary = {
    fields: Object.entries(schema.fields),
    unsaid: { ...Object.fromEntries(Object.entries(schema.fields).map(([key, field]) => [key, unsaidValue(field)])) },
    hasLabel: all.some((field) => field.holds === 'value' && field.isLabel),
    argumentNames: namesOf(mayBeArgument),
    blockNames: namesOf(mayBeBlock),
  };
  vocabularies.set(schema, vocabulary);
  return vocabulary;
}

const warningAt = (range: Range, summary: string, detail: string): Diagnostic => ({
  ...errorAt(range, summary, detail),
  severity: 'warning',
});

export function decodeFile(schema: Block, body: Body, report: Report): Contents {
  const top = { file: body.range.file, start: 0, end: 0 };
  return decodeBlock(
    schema,
    { type: 'file', labels: [], labelRanges: [], typeRange: top, headerRange: top, body },
    report,
  );
}

function decodeBlock(schema: Block, source: HclBlock, report: Report): Contents {
  const vocabulary = vocabularyOf(schema);
  const { argumentNames, blockNames } = vocabulary;
  const body = withBlocksAsArguments(source.body, (name) => argumentNames.includes(name) && !blockNames.includes(name));
  const attributes = new Map(body.attributes.map((each) => [each.name, each]));
  const blocks = groupBy(body.blocks, ({ type }) => type);
  checkNames(vocabulary, body, report);
  checkLabels(source, vocabulary.hasLabel, report);

  const contents: Record<string, unknown> = { ...vocabulary.unsaid };
  const ranges = new Map<string, Range>();
  for (const [key, field] of vocabulary.fields) {
    const { hcl = '' } = field;
    const isExpected = field.holds === 'value' && (field.isLabel || field.required);
    if (!isExpected && !attributes.has(hcl) && !blocks.has(hcl)) continue;
    const attribute = mayBeArgument(field) ? attributes.get(hcl) : undefined;
    const nested = (mayBeBlock(field) && blocks.get(hcl)) || [];
    const range = attribute ? span(attribute.nameRange, attribute.valueRange) : nested[0]?.headerRange;
    if (range) ranges.set(key, range);
    if (range && field.ignored) report(warningAt(range, `"${hcl}" has no effect here`, field.ignored));
    if (field.holds !== 'value') contents[key] = decodeBlocks(field, nested, report);
    else if (field.isLabel) contents[key] = source.labels[0] ?? '';
    else contents[key] = decodeValue(field, attribute, nested, report) ?? unsaidValue(field);
    if (!range && field.holds === 'value' && field.required) {
      report(errorAt(source.headerRange, 'Missing required argument', `A "${source.type}" block needs "${hcl}".`));
    }
  }
  const refuse = (reason: string): void => report(errorAt(source.headerRange, `Invalid ${source.type} block`, reason));
  return withOrigin(schema.expand?.(contents, refuse) ?? contents, source.headerRange, ranges);
}

function checkNames({ argumentNames, blockNames }: Vocabulary, body: Body, report: Report): void {
  const suggest = (name: string, alike: string[]): string =>
    didYouMean(name, alike) || didYouMean(name, [...argumentNames, ...blockNames]);
  for (const { name, nameRange } of body.attributes) {
    if (argumentNames.includes(name)) continue;
    const hint = blockNames.includes(name)
      ? ` Did you mean to define a block of type "${name}"? If so, leave out the equals sign.`
      : suggest(name, argumentNames);
    report(errorAt(nameRange, 'Unsupported argument', `An argument named "${name}" is not expected here.${hint}`));
  }
  for (const { type, typeRange } of body.blocks) {
    if (blockNames.includes(type)) continue;
    const hint = argumentNames.includes(type)
      ? ` Did you mean to define argument "${type}"? If so, give it a value with an equals sign.`
      : suggest(type, blockNames);
    report(errorAt(typeRange, 'Unsupported block type', `Blocks of type "${type}" are not expected here.${hint}`));
  }
}

function checkLabels(source: HclBlock, hasLabel: boolean, report: Report): void {
  const { type, labels, labelRanges, headerRange } = source;
  const wanted = hasLabel ? 1 : 0;
  if (labels.length < wanted) {
    report(errorAt(headerRange, `Missing name for ${type}`, `It needs a name, as in: ${type} "example" { ... }`));
  } else if (labels.length > wanted) {
    const detail = `A "${type}" block takes ${wanted ? plural(wanted, 'label') : 'no label'}.`;
    report(errorAt(labelRanges[wanted], `Extraneous label for ${type}`, detail));
  }
}

function checkOnlyOne(first: Range | undefined, others: readonly HclBlock[], report: Report): void {
  if (!first) return;
  for (const { type, headerRange } of others) {
    const detail = `Only one ${type} block is allowed. Another was defined at ${formatRange(first)}.`;
    report(errorAt(headerRange, `Duplicate ${type} block`, detail));
  }
}

function decodeBlocks({ holds, block }: BlockField, sources: readonly HclBlock[], report: Report): unknown {
  if (sources.length === 0) return null;
  const decoded = sources.map((source) => decodeBlock(block, source, report));
  if (holds === 'list') return decoded;
  if (holds === 'block') {
    checkOnlyOne(sources[0]?.headerRange, sources.slice(1), report);
    return decoded[0];
  }
  for (const namesakes of groupBy(sources, ({ labels }) => labels[0]).values()) {
    for (const { type, headerRange } of namesakes.slice(0, -1)) {
      report(warningAt(headerRange, `This ${type} has no effect`, 'A later one of the same name replaces it.'));
    }
  }
  return Object.fromEntries(sources.map(({ labels }, index) => [labels[0], decoded[index]]));
}

/** Undefined if nothing was said. */
function decodeValue(
  field: ValueField,
  attribute: Attribute | undefined,
  blocks: readonly HclBlock[],
  report: Report,
): unknown {
  const [block, ...others] = blocks;
  checkOnlyOne(attribute?.nameRange ?? block?.headerRange, attribute ? blocks : others, report);
  if (block) return decodeMap(field, block, report);
  if (attribute?.value === undefined) return undefined;
  const canBeUnset = unsetValue(field) === null;
  if (attribute.value === null && canBeUnset) return undefined;
  return read(field, toExactJson(attribute.value), () => attribute.valueRange, report);
}

function decodeMap(field: ValueField, block: HclBlock, report: Report): unknown {
  checkLabels(block, false, report);
  if (field.kind.form === 'freeform') return read(field, freeformOf(block), () => block.headerRange, report);
  for (const { type, typeRange } of block.body.blocks) {
    report(
      errorAt(typeRange, 'Unsupported block type', `"${block.type}" holds only arguments, such as ${type} = "...".`),
    );
  }
  const ranges = rangesIn(block.body);
  const entries = block.body.attributes.flatMap(({ name, value }) =>
    value === undefined ? [] : [[name, toExactJson(value)]],
  );
  return read(field, Object.fromEntries(entries), (key) => ranges.get(String(key)), report);
}

const read = (
  field: ValueField,
  value: unknown,
  rangeOf: (key: unknown) => Range | undefined,
  report: Report,
): unknown =>
  field.kind.read(value, {
    syntax: 'hcl',
    path: [field.hcl ?? ''],
    report: (path, complaint) =>
      report(errorAt(rangeOf(path[1]), 'Unsuitable value', `"${formatPath(path)}" ${complaint}.`)),
  });
