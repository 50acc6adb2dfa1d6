import { printable } from '../../base/words.ts';
import { type Catalog, expectedAfter } from './expect.ts';
import { forBash, wordsOf } from './line.ts';
import { liveNames } from './live-names.ts';

/** The lines that a script of `scripts.ts` reads. Only bash says what it is `replacing`, and it shows no descriptions. */
export async function answerTo(line: string, catalog: Catalog, replacing?: string): Promise<string[]> {
  const words = wordsOf(line).slice(1);
  const expected = expectedAfter(words, catalog);
  if (expected.files) return ['files'];
  const { lead = '', choices = [] } = expected;
  const begun = words.at(-1)?.slice(lead.length) ?? '';
  const fitting = [...choices, ...(await liveNames(expected, begun))].filter(
    ({ value }) => value !== '' && value.startsWith(begun) && value === printable(value),
  );
  const lines = [...new Map(fitting.map(({ value, about }) => [lead + value, about]))].map(([value, about]) => {
    if (replacing !== undefined) return forBash(value, line, replacing);
    return about ? `${value}\t${printable(about)}` : value;
  });
  return ['words', ...lines];
}
