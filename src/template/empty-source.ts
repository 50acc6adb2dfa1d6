import { builtInVault } from './built-in-vault.ts';
import type { TemplateSource } from './source.ts';

/** A cluster that has been given nothing. Whatever can be missing is missing there. */
export const emptySource = (namespace: string): TemplateSource => ({
  ...builtInVault({ read: () => undefined, names: () => [] }, namespace),
  now: () => 0,
  random: () => 0,
  environment: new Map(),
  namespace,
  file: () => undefined,
  variable: () => undefined,
  variables: () => [],
  nomadServices: () => [],
  consulInstances: () => [],
  meshEntrances: () => [],
  consulServices: () => [],
  consulNodes: () => [],
  ownNodeName: () => '',
  key: () => undefined,
  keyNames: () => [],
});
