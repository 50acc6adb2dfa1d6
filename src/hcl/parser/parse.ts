import { type Diagnostic, formatRange, type Range, type SourceFile, textOf } from '../diagnostic.ts';
import { Problems, problem } from '../problems.ts';
import type { AttributeSyntax, BlockSyntax, BodySyntax, Expression } from '../syntax.ts';
import type { Token } from '../token.ts';
import { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { parseLabel, parseTemplate } from './template.ts';

export interface ParsedFile {
  /** Whatever could be read. An item with a syntax error is left out. */
  readonly body: BodySyntax;
  readonly diagnostics: readonly Diagnostic[];
}

export function parseFile(file: SourceFile): ParsedFile {
  const problems = new Problems();
  const items = problems.withinLimits(() => parseItems(new Cursor(file), problems, 'end'));
  const range = { file, start: 0, end: file.text.length };
  return { body: { attributes: [], blocks: [], ...items, range }, diagnostics: problems.list };
}

/** Reads a text that is a single expression, such as the value of a `-var`. Throws `HclError` or `LimitError`. */
export function parseLoneExpression(file: SourceFile): Expression {
  const cursor = new Cursor(file);
  return cursor.nested(() => {
    const expression = parseExpression(cursor);
    const detail = 'An expression was successfully parsed, but extra characters were found after it.';
    cursor.expect('end', 'Extra characters after expression', detail);
    return expression;
  }, 'skip');
}

/** Reads a text that is all one template, with no quotes around it. Throws as `parseLoneExpression` does. */
export function parseLoneTemplate(file: SourceFile): Expression {
  const cursor = new Cursor(file, 'template');
  return cursor.nested(() => parseTemplate(cursor), 'skip');
}

function parseItems(cursor: Cursor, problems: Problems, closer: '}' | 'end'): Omit<BodySyntax, 'range'> {
  const attributes = new Map<string, AttributeSyntax>();
  const blocks: BlockSyntax[] = [];
  while (!cursor.sees(closer) && !cursor.sees('end')) {
    if (cursor.take('newline')) continue;
    const { position } = cursor;
    const item = problems.recover(() => parseItem(cursor, problems));
    if (!item) {
      cursor.skipItem(position);
      continue;
    }
    cursor.forgetItem(position);
    if ('body' in item) blocks.push(item);
    else {
      const earlier = attributes.get(item.name);
      if (earlier) problems.error(item.nameRange, 'Attribute redefined', alreadySet(earlier));
      else attributes.set(item.name, item);
    }
  }
  return { attributes: [...attributes.values()], blocks };
}

export const alreadySet = ({ name, nameRange }: AttributeSyntax): string =>
  `The argument "${name}" was already set at ${formatRange(nameRange)}. Each argument may be set only once.`;

const endsLine = (cursor: Cursor): boolean => cursor.sees('newline') || cursor.sees('end');

function parseItem(cursor: Cursor, problems: Problems): AttributeSyntax | BlockSyntax {
  if (cursor.sees('open-quote')) {
    const quote = cursor.peek();
    parseLabel(cursor);
    throw problem(cursor.rangeFrom(quote), 'Invalid argument name', 'Argument names must not be quoted.');
  }
  const required = 'An argument or block definition is required here.';
  const name = cursor.expect('name', 'Argument or block definition required', required);
  if (cursor.sees('{') || cursor.sees('name') || cursor.sees('open-quote')) return parseBlock(cursor, name, problems);
  if (cursor.sees('invalid')) throw cursor.unexpected('Argument or block definition required', required);
  if (!cursor.take('=')) {
    const advice = 'To set an argument, use the equals sign "=" to introduce the argument value.';
    throw problem(name, 'Argument or block definition required', `${required} ${advice}`);
  }
  const attribute = parseAttributeValue(cursor, name);
  if (endsLine(cursor)) return attribute;
  const rule = 'An argument definition must end with a newline.';
  if (!cursor.sees(',')) throw cursor.unexpected('Missing newline after argument', rule);
  const advice = 'Argument definitions must be separated by newlines, not commas.';
  throw cursor.unexpected('Unexpected comma after argument', `${advice} ${rule}`);
}

const parseAttributeValue = (cursor: Cursor, name: Token): AttributeSyntax => ({
  name: textOf(name),
  nameRange: name,
  expression: parseExpression(cursor),
});

function parseBlock(cursor: Cursor, type: Token, problems: Problems): BlockSyntax {
  const labels: string[] = [];
  const labelRanges: Range[] = [];
  while (cursor.sees('name') || cursor.sees('open-quote')) {
    const first = cursor.peek();
    labels.push(first.type === 'name' ? textOf(cursor.next()) : parseLabel(cursor));
    labelRanges.push(cursor.rangeFrom(first));
  }
  const headerRange = cursor.rangeFrom(type);
  if (!cursor.sees('{')) throw cursor.unexpected('Invalid block definition', whyNoBrace(cursor));
  const brace = cursor.next();
  const { attributes, blocks } =
    endsLine(cursor) || cursor.sees('}')
      ? cursor.nested(() => parseItems(cursor, problems, '}'))
      : parseOneLine(cursor);
  // A broken string may have swallowed the brace, so this is news only when nothing else is wrong.
  if (!cursor.take('}') && problems.list.length === 0) {
    const detail =
      'There is no closing brace for this block before the end of the file. ' +
      'This may be caused by incorrect brace nesting elsewhere in this file.';
    problems.error(brace, 'Unclosed configuration block', detail);
  }
  const body = { attributes, blocks, range: cursor.rangeFrom(brace) };
  if (!endsLine(cursor)) {
    const detail = 'A block definition must end with a newline.';
    problems.error(cursor.peek(), 'Missing newline after block definition', detail);
    if (!cursor.sees('}')) cursor.skipItem(cursor.position);
  }
  return { type: textOf(type), labels, body, typeRange: type, labelRanges, headerRange };
}

function whyNoBrace(cursor: Cursor): string {
  if (cursor.sees('=')) {
    return 'The equals sign "=" indicates an argument definition, and must not be used when defining a block.';
  }
  return cursor.sees('newline')
    ? 'A block definition must have block content delimited by "{" and "}", starting on the same line as the block header.'
    : 'Either a quoted string block label or an opening brace ("{") is expected here.';
}

/** The inside of `block { name = value }`. */
function parseOneLine(cursor: Cursor): Omit<BodySyntax, 'range'> {
  const rule = 'A single-line block definition can contain only a single argument.';
  const name = cursor.expect('name', 'Argument definition required', rule);
  if (!cursor.take('=')) {
    const advice =
      `If you meant to define argument "${textOf(name)}", use an equals sign to assign it a value. ` +
      'To define a nested block, place it on a line of its own within its parent block.';
    const isBlock = cursor.sees('{') || cursor.sees('name') || cursor.sees('open-quote');
    const range = isBlock ? { ...name, end: cursor.peek().end } : name;
    throw problem(range, 'Argument definition required', `${rule} ${advice}`);
  }
  const attribute = parseAttributeValue(cursor, name);
  if (cursor.sees('}') || cursor.sees('end')) return { attributes: [attribute], blocks: [] };
  const advice = cursor.sees('newline')
    ? 'The closing brace must be on the same line, or else the argument must start on a new line.'
    : 'To define multiple arguments, use the multi-line block syntax with one argument definition per line.';
  throw cursor.unexpected('Invalid single-argument block definition', `${rule} ${advice}`);
}
