// Walks the schema and a file's blocks side by side. It reports each problem and carries on.

import { groupBy } from '../base/collections.ts';
import { didYouMean, plural } from '../base/words.ts';
import { type Diagnostic, errorAt, formatRange, type Range } from '../hcl/diagnostic.ts';
import type { Attribute, Body, Block as HclBlock } from '../hcl/document.ts';
import { withBlocksAsArguments } from '../hcl/hcl1/objects.ts';
import { type Block, type Contents, type Entry, type Field, unsetValue, type ValueField } from './fields.ts';
import { freeformOf, rangeIn, toExactJson } from './hcl-values.ts';
import { withOrigin } from './origins.ts';
import { formatPath } from './problem.ts';
import { unsaidValue, type Vocabulary, vocabularyOf } from './vocabulary.ts';

type Report = (diagnostic: Diagnostic) => void;

const warningAt = (range: Range | undefined, summary: string, detail: string): Diagnostic => ({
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
  const { argumentFields, blockFields, labelKeys } = vocabulary;
  const body = withBlocksAsArguments(source.body, (name) => argumentFields.has(name) && !blockFields.has(name));
  checkNames(vocabulary, body, report);
  checkLabels(source, labelKeys.length > 0, report);
  checkRequired(vocabulary, source, report);

  const contents: Record<string, unknown> = { ...vocabulary.unsaid };
  const set = ([key, field]: Entry, value: unknown): void => {
    contents[key] = value ?? unsaidValue(field);
    if (field.ignored) report(warningAt(rangeIn(body, field.hcl), `"${field.hcl}" has no effect here`, field.ignored));
  };
  for (const key of labelKeys) contents[key] = source.labels[0] ?? '';
  for (const attribute of body.attributes) {
    const entry = argumentFields.get(attribute.name);
    if (entry) set(entry, decodeArgument(entry[1], attribute, report));
  }
  for (const [type, blocks] of groupBy(body.blocks, (block) => block.type)) {
    const entry = blockFields.get(type);
    if (!entry) continue;
    const argument = argumentFields.has(type) ? body.attributes.find(({ name }) => name === type) : undefined;
    if (argument) checkOnlyOne(argument.nameRange, blocks, report);
    else set(entry, decodeBlocks(entry[1], blocks, report));
  }
  const refuse = (reason: string): void => report(errorAt(source.headerRange, `Invalid ${source.type} block`, reason));
  const origin = { range: source.headerRange, rangeOf: (key: string) => rangeIn(body, schema.fields[key]?.hcl) };
  return withOrigin(schema.expand?.(contents, refuse) ?? contents, origin);
}

function checkNames({ argumentFields, blockFields }: Vocabulary, body: Body, report: Report): void {
  const suggest = (name: string, alike: Iterable<string>): string =>
    didYouMean(name, alike) || didYouMean(name, [...argumentFields.keys(), ...blockFields.keys()]);
  for (const { name, nameRange } of body.attributes) {
    if (argumentFields.has(name)) continue;
    const hint = blockFields.has(name)
      ? ` Did you mean to define a block of type "${name}"? If so, leave out the equals sign.`
      : suggest(name, argumentFields.keys());
    report(errorAt(nameRange, 'Unsupported argument', `An argument named "${name}" is not expected here.${hint}`));
  }
  for (const { type, typeRange } of body.blocks) {
    if (blockFields.has(type)) continue;
    const hint = argumentFields.has(type)
      ? ` Did you mean to define argument "${type}"? If so, give it a value with an equals sign.`
      : suggest(type, blockFields.keys());
    report(errorAt(typeRange, 'Unsupported block type', `Blocks of type "${type}" are not expected here.${hint}`));
  }
}

function checkRequired({ requiredNames }: Vocabulary, { type, body, headerRange }: HclBlock, report: Report): void {
  for (const name of requiredNames) {
    if (rangeIn(body, name)) continue;
    report(errorAt(headerRange, 'Missing required argument', `A "${type}" block needs "${name}".`));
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

function decodeBlocks(field: Field, sources: readonly HclBlock[], report: Report): unknown {
  const decoded = sources.map((source) =>
    field.holds === 'value' ? decodeMap(field, source, report) : decodeBlock(field.block, source, report),
  );
  if (field.holds === 'list') return decoded;
  if (field.holds !== 'map') {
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
function decodeArgument(field: ValueField, { value, valueRange }: Attribute, report: Report): unknown {
  if (value === undefined || (value === null && unsetValue(field) === null)) return undefined;
  return read(field, toExactJson(value), () => valueRange, report);
}

function decodeMap(field: ValueField, block: HclBlock, report: Report): unknown {
  checkLabels(block, false, report);
  if (field.kind.form === 'freeform') return read(field, freeformOf(block), () => block.headerRange, report);
  for (const { type, typeRange } of block.body.blocks) {
    report(
      errorAt(typeRange, 'Unsupported block type', `"${block.type}" holds only arguments, such as ${type} = "...".`),
    );
  }
  const entries = block.body.attributes.flatMap(({ name, value }) =>
    value === undefined ? [] : [[name, toExactJson(value)]],
  );
  return read(field, Object.fromEntries(entries), (key) => rangeIn(block.body, String(key)), report);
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
