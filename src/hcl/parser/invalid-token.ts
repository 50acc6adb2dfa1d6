import { type Range, textOf } from '../diagnostic.ts';
import { type HclError, problem } from '../problems.ts';

const ADVICE: readonly (readonly [characters: RegExp, detail: string])[] = [
  [/'/, 'Single quotes are not valid. Use double quotes (") to enclose strings.'],
  [/`/, 'The "`" character is not valid. To create a multi-line string, use the "heredoc" syntax, like "<<EOT".'],
  [/;/, 'The ";" character is not valid. Use newlines to separate arguments and blocks, and commas in collections.'],
  [/[&|^~]/, 'Bitwise operators are not supported. The logical operators are "&&", "||" and "!".'],
  [/\$/, 'The "$" character is only valid inside a string. Put quotes around the "${...}" sequence.'],
  [/\r/, 'This is a carriage return with no line feed after it. Save the file with LF or CRLF line endings.'],
  [/\0/, 'This is a null character. The file may be binary, or UTF-16 without a byte order mark.'],
];

const TYPOGRAPHIC_QUOTE = /[‘-‟«»‹›′″＂]/;
const FINAL_TYPOGRAPHIC_QUOTE = new RegExp(String.raw`${TYPOGRAPHIC_QUOTE.source}[\s,\])}{]*$`);

/** What word processors, web pages and chat programs put in place of plain characters. */
const LOOK_ALIKES: readonly (readonly [characters: RegExp, name: string, fix: string])[] = [
  [TYPOGRAPHIC_QUOTE, 'a typographic (curly) quote', 'Use a straight quote (")'],
  [/[\u00a0\u2007\u202f]/, 'a no-break space', 'Use an ordinary space'],
  [/\p{Zs}/u, 'a typographic space', 'Use an ordinary space'],
  [/[\p{Zl}\p{Zp}\u0085]/u, 'a Unicode line separator', 'Use an ordinary line break'],
  [/\ufeff/, 'a byte order mark, which may only start a file', 'Delete it'],
  [/\p{Cf}/u, 'an invisible formatting character', 'Delete it'],
  [/(?!-)[\p{Pd}−]/u, 'a typographic dash', 'Use a hyphen (-)'],
];

/** Says why a piece of text is not HCL. */
export function invalidToken(token: Range): HclError {
  const text = textOf(token);
  if (text.startsWith('/*')) {
    return problem({ ...token, end: token.start + 2 }, 'Unterminated comment', 'There is no "*/" to end this comment.');
  }
  return problem(
    token,
    'Invalid character',
    ADVICE.find(([characters]) => characters.test(text))?.[1] ?? describe(text),
  );
}

/** For a string that is never closed: blames the typographic quote that was meant to close it, if there is one. */
export function curlyQuoteAtEndOf(string: Range): HclError | undefined {
  const at = textOf(string).search(FINAL_TYPOGRAPHIC_QUOTE);
  return at < 0 ? undefined : invalidToken({ file: string.file, start: string.start + at, end: string.start + at + 1 });
}

function describe(character: string): string {
  // The code point matters, since the character may be invisible.
  const codePoint = `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;
  const [, name, fix] = LOOK_ALIKES.find(([characters]) => characters.test(character)) ?? [];
  if (name) return `This is ${name}, ${codePoint}. ${fix}.`;
  const plain = character.normalize('NFKC');
  const advice =
    plain !== character && /^[!-~]+$/.test(plain) ? ` It only looks like "${plain}": type that instead.` : '';
  return `This character (${codePoint}) is not used within the language.${advice}`;
}
