import { fail } from '../error.ts';
import { Dict, fromData, isList, Struct, type Value } from '../value.ts';
import { hexOf } from './quote.ts';

export interface JsonStyle {
  readonly isPretty?: boolean;
  /** Go escapes `<`, `>` and `&` unless it is told not to. */
  readonly keepsHtml?: boolean;
}

export function toJson(value: Value, style: JsonStyle = {}, indent = '\n'): string {
  const inner = `${indent}  `;
  const enclose = (open: string, parts: readonly string[], close: string): string =>
    style.isPretty && parts.length > 0
      ? open + inner + parts.join(`,${inner}`) + indent + close
      : open + parts.join(',') + close;
  if (value instanceof Struct && value.traits.json !== undefined) return toJson(value.traits.json, style, indent);
  if (value instanceof Struct || value instanceof Dict) {
    const members = (value instanceof Dict ? value.sorted() : [...value.fields]).map(
      ([key, item]) => `${toJson(key, style)}:${style.isPretty ? ' ' : ''}${toJson(item, style, inner)}`,
    );
    return enclose('{', members, '}');
  }
  if (isList(value)) {
    const items = value.map((item) => toJson(item, style, inner));
    return enclose('[', items, ']');
  }
  if (typeof value === 'number' && !Number.isFinite(value)) fail('JSON has no infinity or NaN');
  if (typeof value !== 'string') return String(value);
  const escaped = style.keepsHtml ? /[\u2028\u2029]/g : /[<>&\u2028\u2029]/g;
  return JSON.stringify(value.replace(/\p{Cs}/gu, '\ufffd')).replace(escaped, (each) => `\\u${hexOf(each, 4)}`);
}

/** Every number becomes a float, as in Go. Undefined if it is not JSON. */
export function readJson(text: string): Value | undefined {
  try {
    return fromData(JSON.parse(text));
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
