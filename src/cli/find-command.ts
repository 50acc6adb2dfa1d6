import { UserError } from '../base/errors.ts';
import { didYouMean } from '../base/words.ts';

export interface Invocation {
  readonly id: string;
  readonly rest: readonly string[];
}

/** Follows the words down the tree of commands. Undefined if they end before they reach one. */
export function findCommand(words: readonly string[], commandIds: readonly string[]): Invocation | undefined {
  let candidates = commandIds.map((id) => id.split(':'));
  for (const [depth, word] of words.entries()) {
    if (word.startsWith('-')) break;
    const choices = candidates.map((path) => path[depth] ?? '');
    if (!choices.includes(word)) {
      const parent = ['nomadish', ...words.slice(0, depth)].join(' ');
      const namesakes = candidates.filter((path) => path.at(-1) === word).map((path) => `"${path.join(' ')}"`);
      const hint = namesakes.length > 0 ? ` Did you mean ${namesakes.join(' or ')}?` : didYouMean(word, choices);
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
