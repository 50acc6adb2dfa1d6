import { sortBy } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import type { Word } from '../base/words.ts';
import { commandIn, isNamespaceName, type Namespace, plainNamespace } from '../model/access/namespace.ts';
import { DEFAULT_NAMESPACE } from '../model/record.ts';
import type { State } from '../state/tables.ts';

/** It is stored only once somebody changes it. */
const BUILT_IN: Namespace = {
  ...plainNamespace(DEFAULT_NAMESPACE, 'Default shared namespace'),
  CreateIndex: 1,
  ModifyIndex: 1,
};

export const namespaceNamed = (state: State, name: string): Namespace | undefined =>
  state.namespaces.get(name) ?? (name === DEFAULT_NAMESPACE ? BUILT_IN : undefined);

/** In order of name. */
export function namespacesOf(state: State): Namespace[] {
  const stored = state.namespaces.find();
  return state.namespaces.get(DEFAULT_NAMESPACE) ? stored : sortBy([BUILT_IN, ...stored], ({ Name }) => Name);
}

export const namespaceNames = (state: State): string[] => namespacesOf(state).map(({ Name }) => Name);

export const NAMESPACE_NAME_RULE = "A namespace's name takes 1 to 128 letters, digits and -.";

/** It offers no similar name, since the caller may not be allowed to know of that one. */
const howToMakeNamespace = (name: string): string =>
  isNamespaceName(name) ? `Make it with: nomadish namespace apply ${name}` : NAMESPACE_NAME_RULE;

/** `subject` is what would go in it, such as `Job "web"`. */
export function assertNamespaceExists(state: State, name: string, subject: string): void {
  if (namespaceNamed(state, name)) return;
  throw new UserError(`${subject} is in nonexistent namespace "${name}".`, {
    code: 'invalid',
    next: howToMakeNamespace(name),
  });
}

/** Where there are several namespaces it names even the default, since the reader's NOMAD_NAMESPACE may be another. */
export const commandFor = (
  state: State,
  { Namespace }: { readonly Namespace: string },
  command: string,
  ...words: readonly Word[]
): string => commandIn(namespacesOf(state).length > 1 ? Namespace : undefined, command, ...words);
