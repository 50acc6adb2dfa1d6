import { type Range, textOf } from '../diagnostic.ts';
import { type HclError, problem } from '../problems.ts';

const ADVICE: readonly (readonly [characters: string, detail: string])[] = [
  ['“”„‘’', '"Curly quotes" are not valid here. A word processor may have put them in; use straight quotes (").'],
  ["'", 'Single quotes are not valid. Use double quotes (") to enclose strings.'],
  ['`', 'The "`" character is not valid. To create a multi-line string, use the "heredoc" syntax, like "<<EOT".'],
  [';', 'The ";" character is not valid. Use newlines to separate arguments and blocks, and commas in collections.'],
  ['&|^~', 'Bitwise operators are not supported. The logical operators are "&&", "||" and "!".'],
  ['$', 'The "$" character is only valid inside a string. Put quotes around the "${...}" sequence.'],
];

/** Says why a piece of text is not HCL. */
export function invalidToken(token: Range): HclError {
  const text = textOf(token);
  if (text.startsWith('/*')) {
    return problem({ ...token, end: token.start + 2 }, 'Unterminated comment', 'There is no "*/" to end this comment.');
  }
  // The code point matters, since the character may be invisible.
  const codePoint = `U+${(text.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;
  const advice = ADVICE.find(([characters]) => characters.includes(text))?.[1];
  return problem(
    token,
    'Invalid character',
    advice ?? `This character (${codePoint}) is not used within the language.`,
  );
}
