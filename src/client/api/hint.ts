import { commandLine, type Word } from '../../base/words.ts';
import type { Endpoint } from './endpoint.ts';
import type { Scope } from './request.ts';

const flagsOf = (scope: Scope): string[] =>
  Object.entries(scope).flatMap(([name, value]) => (value ? [`-${name}`, value] : []));

/** A command for an error to suggest, aimed at the cluster, region and namespace that were asked. */
export const hint = (
  { endpoint: { flagsFor = flagsOf }, scope }: { readonly endpoint: Endpoint; readonly scope: Scope },
  command: string,
  ...words: readonly Word[]
): string => commandLine(command, flagsFor(scope), ...words);
