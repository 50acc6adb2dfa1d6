import { TemplateError } from './error.ts';

const PIECE = /"((?:[^"\\]|\\.)*)"|'([^']*)'|([^"'#]+)|(#.*)|./gs;

/** Reads what a template with `env = true` rendered. Its errors show nothing of the text, which may be secret. */
export function parseEnvFile(text: string): Record<string, string> {
  const entries: [string, string][] = [];
  let offset = 0;
  for (const line of text.split('\n')) {
    const entry = readLine(line.trim(), (problem) => {
      throw new TemplateError(`line ${text.slice(0, offset).split('\n').length} ${problem}`, text, offset);
    });
    if (entry) entries.push(entry);
    offset += line.length + 1;
  }
  return Object.fromEntries(entries);
}

type Refuse = (problem: string) => never;

function readLine(line: string, refuse: Refuse): [string, string] | undefined {
  if (line === '' || line.startsWith('#')) return undefined;
  const equals = line.indexOf('=');
  if (equals < 0) refuse('is not NAME=VALUE; pass a value of several lines through toJSON');
  const name = line
    .slice(0, equals)
    .trim()
    .replace(/^export /, '');
  if (!/^[A-Za-z_][\w./]*$/.test(name))
    refuse('has an invalid name: it may have letters, digits, "_", "." and "/", and starts with a letter or "_"');
  const value = readValue(line.slice(equals + 1).trim(), refuse);
  if (value.includes('\0')) refuse('has a NUL character, which no environment variable can hold');
  return [name, value];
}

function readValue(written: string, refuse: Refuse): string {
  let value = '';
  /** Unquoted space counts only if more of the value follows it. */
  let space = '';
  for (const [piece, double, single, bare, comment] of written.matchAll(PIECE)) {
    if (comment !== undefined) break;
    if (/[^ -\uffff]/.test(piece)) refuse('has a tab or another control character; pass the value through toJSON');
    const text = double === undefined ? (single ?? bare?.trimEnd()) : readEscapes(double, refuse);
    if (text === undefined) refuse(`has a ${piece} that is never closed; pass the value through toJSON`);
    value += space + text;
    space = bare?.slice(text.length) ?? '';
  }
  return value;
}

/** Between double quotes, the escapes are those of JSON. */
function readEscapes(inside: string, refuse: Refuse): string {
  try {
    const text: string = JSON.parse(`"${inside}"`);
    if (!/\p{Cs}/u.test(text)) return text;
  } catch {
    // The reader's own message would quote the value.
  }
  return refuse('has an invalid escape between double quotes');
}
