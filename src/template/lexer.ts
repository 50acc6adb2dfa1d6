import { TemplateError } from './error.ts';

export interface Token {
  readonly kind: 'text' | 'open' | 'close' | 'end' | (typeof PATTERNS)[number][0];
  readonly text: string;
  readonly at: number;
  /** Whether it touches the token before: `$a.b` is one operand, and `$a .b` is two. */
  readonly isJoined: boolean;
}

const PATTERNS = [
  ['string', /"(?:[^"\\\n]|\\.)*"|`[^`]*`/y],
  ['character', /'(?:[^'\\\n]|\\.)*'/y],
  ['number', /[+-]?(?:0[xX](?:[pP][+-]|[\w.])*|\.?\d(?:[eE][+-]|[\w.])*)/y],
  ['variable', /\$[\p{L}\p{Nd}_]*/uy],
  ['field', /\.[\p{L}\p{Nd}_]+/uy],
  ['word', /[\p{L}\p{Nd}_]+/uy],
  ['symbol', /:=|[=|(),.]/y],
] as const;

/** Reading blocks the agent as rendering does. */
const MAX_TOKENS = 500_000;

const isSpace = (character: string | undefined): boolean => character !== undefined && ' \t\r\n'.includes(character);

/** Comments, and the space that `{{-` and `-}}` trim, leave no token. */
export function tokenize(source: string, left: string, right: string): Token[] {
  const tokens: Token[] = [];
  let at = 0;

  const fail = (message: string, offset = at): never => {
    throw new TemplateError(message, source, offset);
  };

  function skipSpace(): void {
    while (isSpace(source[at])) at++;
  }

  function takeClose(): boolean {
    const isTrimming = isSpace(source[at]) && source.startsWith(`-${right}`, at + 1);
    if (!isTrimming && !source.startsWith(right, at)) return false;
    at += right.length + (isTrimming ? 2 : 0);
    if (isTrimming) skipSpace();
    return true;
  }

  function skipComment(): void {
    const end = source.indexOf('*/', at + 2);
    if (end < 0) fail('this comment is never closed');
    at = end + 2;
    if (!takeClose()) fail(`a comment must end right at its ${right}`);
  }

  function readToken(isJoined: boolean): Token {
    for (const [kind, pattern] of PATTERNS) {
      pattern.lastIndex = at;
      const text = pattern.exec(source)?.[0];
      if (text) return { kind, text, at, isJoined };
    }
    const [character = ''] = source.slice(at, at + 2);
    if ('"\'`'.includes(character)) fail(`this ${character} is never closed`);
    if (source.startsWith('/*', at)) fail(`a comment must start right at its ${left}`);
    const isInName = character === '-' && isJoined && tokens.at(-1)?.kind === 'field';
    return fail(`unexpected ${JSON.stringify(character)}${isInName ? '; read such a key with index . "a-b"' : ''}`);
  }

  function readAction(opening: number): void {
    tokens.push({ kind: 'open', text: left, at: opening, isJoined: false });
    for (let isJoined = false; ; ) {
      if (tokens.length > MAX_TOKENS) fail(`the template has more than the limit of ${MAX_TOKENS} words and symbols`);
      const start = at;
      if (takeClose()) return void tokens.push({ kind: 'close', text: right, at: start, isJoined });
      if (at >= source.length) fail(`this ${left} has no ${right}`, opening);
      const token: Token | undefined = isSpace(source[at]) ? undefined : readToken(isJoined);
      if (token) tokens.push(token);
      at += token?.text.length ?? 1;
      isJoined = token !== undefined;
    }
  }

  while (at < source.length) {
    const found = source.indexOf(left, at);
    const opening = found < 0 ? source.length : found;
    const inside = opening + left.length;
    const isTrimming = source[inside] === '-' && isSpace(source[inside + 1]);
    let end = opening;
    while (isTrimming && end > at && isSpace(source[end - 1])) end--;
    if (end > at) tokens.push({ kind: 'text', text: source.slice(at, end), at, isJoined: false });
    if (found < 0) break;
    at = inside + (isTrimming ? 2 : 0);
    if (source.startsWith('/*', at)) skipComment();
    else readAction(opening);
  }
  return tokens;
}
