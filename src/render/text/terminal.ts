import chalk from 'chalk';
import { spelledOut } from '../../base/words.ts';

/** Bold, dim, inverse, the colours that we use, and the end of each. None hides text or moves the cursor. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: an escape is what this looks for.
const OUR_STYLE = /(\x1b\[(?:[127]|2[27]|3[1-69]|93)m)/;

/**
 * All that is written for a person passes through here, so a renderer that forgets `printable` cannot hand the terminal
 * to a job. Our own styles stay, if colour is on.
 */
export function forTerminal(text: string): string {
  if (chalk.level === 0) return spelledOut(text);
  return text
    .split(OUR_STYLE)
    .map((part, at) => (at % 2 === 1 ? part : spelledOut(part)))
    .join('');
}
