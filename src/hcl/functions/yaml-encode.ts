// A template that holds this text restarts its task when a byte of it changes, so the layout is exactly Nomad's, which
// no setting of the `yaml` library gives.

import { isMapping, isSequence, type Value } from '../value.ts';
import type { Spend } from './define.ts';

const INDENT = 2;
const FOLD_AFTER_COLUMN = 80;
const LONGEST_SIMPLE_KEY_BYTES = 128;
const UNPRINTABLE = /[^\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const NEEDS_ESCAPE = new RegExp(`${UNPRINTABLE.source}|["\\\\\n\u2028\u2029]`, 'gu');
const LINE_BREAK = /[\n\r\x85\u2028\u2029]/;
const SHORT_ESCAPES = new Map(
  [...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029'].map((character, at) => [character, '0abtnvfre"\\NLP'[at]]),
);

export function encodeYaml(value: Value, spend: Spend): string {
  const writer = new Writer(spend);
  writer.node(value, 0);
  writer.startLine(0);
  const isBareScalar = typeof value !== 'string' && !isSequence(value) && !isMapping(value);
  return writer.text + (isBareScalar ? '...\n' : '');
}

function escaped(text: string): string {
  return text.replace(NEEDS_ESCAPE, (character) => {
    const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
    const [letter, digits] = hex.length <= 2 ? ['x', 2] : hex.length <= 4 ? ['u', 4] : ['U', 8];
    return `\\${SHORT_ESCAPES.get(character) ?? letter + hex.padStart(digits, '0')}`;
  });
}

const fitsLiteralBlock = (text: string): boolean =>
  text.includes('\n') && !UNPRINTABLE.test(text) && !/ (?:[\n\u2028\u2029]|$)/.test(text);

class Writer {
  text = '';
  private column = 0;
  /** Whether the line holds only indentation and the marks `-`, `?` and `:`, so that a collection may start on it. */
  private isLineOpen = true;
  private readonly spend: Spend;

  constructor(spend: Spend) {
    this.spend = spend;
  }

  /** `indent` is where the node's own lines start. A list under a key starts at `listIndent`. */
  node(value: Value, indent: number, listIndent: number = indent): void {
    if (isSequence(value) && value.items.length > 0) {
      for (const item of value.items) this.marked('-', item, listIndent);
    } else if (isMapping(value) && value.entries.size > 0) {
      for (const [key, entry] of value.entries) this.entry(key, entry, indent);
    } else {
      if (this.column > 0) this.write(' ');
      if (typeof value !== 'string') this.write(isSequence(value) ? '[]' : isMapping(value) ? '{}' : String(value));
      else if (fitsLiteralBlock(value)) this.literalBlock(value, indent || INDENT);
      else this.quoted(value, indent || INDENT);
      this.isLineOpen = this.column === 0;
    }
  }

  startLine(indent: number): void {
    if (!this.isLineOpen) this.endLine('\n');
    this.write(' '.repeat(indent - this.column));
    this.isLineOpen = true;
  }

  private marked(mark: string, value: Value, indent: number): void {
    this.startLine(indent);
    this.write(mark);
    this.node(value, indent + INDENT);
  }

  private entry(key: string, value: Value, indent: number): void {
    if (LINE_BREAK.test(key) || Buffer.byteLength(key) > LONGEST_SIMPLE_KEY_BYTES) {
      this.marked('?', key, indent);
      this.marked(':', value, indent);
      return;
    }
    this.startLine(indent);
    this.write(`"${escaped(key)}":`);
    this.isLineOpen = false;
    this.node(value, indent + INDENT, indent);
  }

  private literalBlock(text: string, indent: number): void {
    const indentHint = /^[ \n\u2028\u2029]/.test(text) ? INDENT : '';
    const endings = [...text.slice(-2)].map((character) => LINE_BREAK.test(character));
    this.write(`|${indentHint}${endings.every(Boolean) ? '+' : endings.at(-1) ? '' : '-'}`);
    this.endLine('\n');
    for (const [, line, ending] of text.matchAll(/(.*)([\n\u2028\u2029]?)/g)) {
      if (line) this.write(' '.repeat(indent) + line);
      if (ending) this.endLine(ending);
    }
  }

  /** A long line is folded at a space. A further space after that one is escaped, so that it is not lost. */
  private quoted(text: string, indent: number): void {
    this.write('"');
    for (const { 0: piece, index } of text.matchAll(/ +|[^ ]+/g)) {
      const folds = piece.startsWith(' ') && index > 0 && index < text.length - 1 && this.column > FOLD_AFTER_COLUMN;
      if (folds) this.endLine('\n');
      this.write(folds ? `${' '.repeat(indent)}${piece.length > 1 ? '\\' : ''}${piece.slice(1)}` : escaped(piece));
    }
    this.write('"');
  }

  private write(text: string): void {
    this.spend(1 + text.length / 16);
    this.text += text;
    this.column += text.length;
  }

  private endLine(ending: string): void {
    this.write(ending);
    this.column = 0;
  }
}
