import type { Attribute, Block, Body } from '../body.ts';
import { formatRange, type Range, type SourceFile, span, textOf } from '../diagnostic.ts';
import { checkFileLength, MAX_NESTING, nestedTooDeeply } from '../limits.ts';
import { type Problems, problem } from '../problems.ts';
import { tuple, type Value } from '../value.ts';
import { heredocOf, numberOf, stringOf } from './literals.ts';
import { objectOf } from './objects.ts';
import { scan, type Token } from './scanner.ts';

/** What follows `=`. */
type Written = Exclude<Value, { kind: 'object' | 'map' | 'tuple' | 'list' | 'set' }> | Body | readonly Written[];

const isList = (written: Written): written is readonly Written[] => Array.isArray(written);
const isBody = (written: Written): written is Body =>
  typeof written === 'object' && written !== null && 'blocks' in written;

function valueFrom(written: Written): Value {
  if (isList(written)) return tuple(written.map(valueFrom));
  return isBody(written) ? objectOf(written) : written;
}

/**
 * HCL1 has no expressions, so parsing is all there is to do. An object, or a list of objects, is read as blocks whether
 * or not an equals sign comes before it. Stops at the first syntax error, by throwing `HclError` or `LimitError`.
 */
export function readHcl1(file: SourceFile, problems: Problems): Body {
  checkFileLength(file);
  return new Reader(file, problems).body({ file, start: 0, end: 0 }, 0);
}

class Reader {
  private readonly problems: Problems;
  private token: Token;
  private last: Range;

  constructor(file: SourceFile, problems: Problems) {
    this.problems = problems;
    this.token = scan(file, 0);
    this.last = this.token;
  }

  /** The items after `opening`, to its closing brace or, at depth 0, to the end of the file. */
  body(opening: Range, depth: number): Body {
    if (depth > MAX_NESTING) throw nestedTooDeeply(opening);
    const attributes = new Map<string, Attribute>();
    const blocks: Block[] = [];
    while (!this.take(depth === 0 ? 'end' : '}')) {
      if (this.token.type === 'end') {
        throw problem(opening, 'Unclosed configuration block', 'There is no closing brace for this block.');
      }
      for (const item of this.item(depth)) {
        if ('body' in item) blocks.push(item);
        else this.set(attributes, item);
      }
      this.take(',');
    }
    return { attributes: [...attributes.values()], blocks, range: span(opening, this.last), syntax: 'hcl1' };
  }

  private set(attributes: Map<string, Attribute>, attribute: Attribute): void {
    const earlier = attributes.get(attribute.name);
    attributes.set(attribute.name, attribute);
    if (!earlier) return;
    const detail = `"${attribute.name}" is set again at ${formatRange(attribute.nameRange)}, and the later value counts.`;
    this.problems.add({
      severity: 'warning',
      summary: 'This argument has no effect',
      detail,
      range: earlier.nameRange,
    });
  }

  private item(depth: number): readonly (Attribute | Block)[] {
    const keys: Token[] = [];
    while (this.token.type === 'name' || this.token.type === 'string') keys.push(this.next());
    const [nameRange, ...labelRanges] = keys;
    if (!nameRange) throw problem(this.token, 'Argument or block definition required', 'A name is required here.');
    if (labelRanges.length > MAX_NESTING - depth) throw nestedTooDeeply(nameRange);
    const [name = '', ...labels] = keys.map((key) => (key.type === 'name' ? textOf(key) : stringOf(key)));
    const headerRange = span(nameRange, this.last);
    const blockOf = (body: Body): Block => ({
      type: name,
      labels,
      body,
      typeRange: nameRange,
      labelRanges,
      headerRange,
    });
    if (this.take('{')) return [blockOf(this.body(this.last, depth + 1 + labels.length))];
    if (labels.length > 0 || !this.take('=')) {
      const detail = `Expected "{" to start a block, or "=" after the single name of an argument.`;
      throw problem(headerRange, 'Argument or block definition required', detail);
    }
    const first = this.token;
    const written = this.value(depth);
    const items = isList(written) ? written : [written];
    if (items.length > 0 && items.every(isBody)) return items.map(blockOf);
    return [{ name, value: valueFrom(written), nameRange, valueRange: span(first, this.last) }];
  }

  private value(depth: number): Written {
    const token = this.next();
    if (token.type === 'string') return stringOf(token);
    if (token.type === 'heredoc') return heredocOf(token);
    if (token.type === 'number') return numberOf(token);
    if (token.type === '{') return this.body(token, depth + 1);
    if (token.type === '[') return this.list(token, depth + 1);
    if (textOf(token) === 'true' || textOf(token) === 'false') return textOf(token) === 'true';
    const advice = token.type === 'name' ? ' HCL1 has no variables or functions; for text, add quotes.' : '';
    throw problem(token, 'Invalid value', `Expected a string, number, bool, list or object.${advice}`);
  }

  private list(opening: Range, depth: number): Written[] {
    if (depth > MAX_NESTING) throw nestedTooDeeply(opening);
    const items: Written[] = [];
    while (!this.take(']')) {
      items.push(this.value(depth));
      if (this.token.type !== ']' && !this.take(',')) {
        throw problem(this.token, 'Missing item separator', 'Expected a comma, or the closing bracket of the list.');
      }
    }
    return items;
  }

  private next(): Token {
    const { token } = this;
    this.last = token;
    this.token = scan(token.file, token.end);
    return token;
  }

  private take(type: Token['type']): Token | undefined {
    return this.token.type === type ? this.next() : undefined;
  }
}
