import { UserError } from '../../base/errors.ts';
import { closest } from '../../base/words.ts';
import { inLongForm, SHORT_FORMS } from './short-forms.ts';
import { assertSupported } from './unsupported.ts';

/** Only shells call it. */
const HIDDEN = 'complete';

export interface Invocation {
  readonly id: string;
  readonly rest: readonly string[];
}

/** Follows the words down the tree of commands. Undefined if they end before they reach one. */
export function findCommand(typed: readonly string[], commandIds: readonly string[]): Invocation | undefined {
  const words = inLongForm(typed);
  assertSupported(words);
  let candidates = commandIds.map((id) => id.split(':'));
  for (const [depth, word] of words.entries()) {
    if (word.startsWith('-')) break;
    const choices = candidates.map((path) => path[depth] ?? '');
    if (!choices.includes(word)) {
      const parent = ['nomadish', ...words.slice(0, depth)].join(' ');
      const meant = likelyMeant(
        word,
        candidates.filter(([first]) => first !== HIDDEN),
        depth,
      ).map((each) => `"${each}"`);
      const hint = meant.length > 0 ? ` Did you mean ${meant.join(' or ')}?` : '';
      throw new UserError(`"${parent}" has no command "${word}".${hint}`, {
        code: 'invalid',
        next: `List them with: ${parent} -help`,
      });
    }
    candidates = candidates.filter((path) => path[depth] === word);
    const reached = candidates.find((path) => path.length === depth + 1);
    if (reached) return { id: reached.join(':'), rest: words.slice(depth + 1) };
  }
  return undefined;
}

/** Commands of that name under another topic, or else what the word begins, or else what it misspells. */
function likelyMeant(word: string, paths: readonly (readonly string[])[], depth: number): string[] {
  const endingIn = (last: string | undefined): string[] =>
    paths.filter((path) => path.at(-1) === last).map((path) => path.join(' '));
  const choices = new Set([...(depth === 0 ? SHORT_FORMS.keys() : []), ...paths.flatMap((path) => path[depth] ?? [])]);
  // Where a topic has no `list`, its `status` lists.
  const listers = word === 'list' && depth > 0 && choices.has('status') ? endingIn('status') : [];
  const guesses = [
    listers,
    endingIn(word),
    [...choices].filter((choice) => word.length > 1 && choice.startsWith(word)),
    [closest(word, choices) ?? []].flat(),
    endingIn(
      closest(
        word,
        paths.flatMap((path) => path.at(-1) ?? []),
      ),
    ),
  ];
  return guesses.find((guess) => guess.length > 0) ?? [];
}
