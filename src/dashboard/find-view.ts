import { UserError } from '../base/errors.ts';
import { didYouMean } from '../base/words.ts';
import { VIEWS, type View } from './views.ts';

export const viewNames = (): string[] => VIEWS.map(({ name }) => name);

/** By its name, a short name, or the start of its name. */
export function findView(word: string): View {
  const view =
    VIEWS.find(({ name, shortNames }) => name === word || shortNames.includes(word)) ??
    VIEWS.find(({ name }) => name.startsWith(word));
  if (view) return view;
  throw new UserError(`There is no view "${word}".${didYouMean(word, viewNames())}`, {
    code: 'invalid',
    next: `The views are: ${viewNames().join(', ')}.`,
  });
}
