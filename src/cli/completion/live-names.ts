import { setTimeout as delay } from 'node:timers/promises';
import { parseBool } from '../../base/words.ts';
import { Api } from '../../client/api/api.ts';
import { readContexts } from '../../client/contexts/context-file.ts';
import { chooseTarget, targetEndpoint } from '../../client/contexts/target.ts';
import { type Choice, namesOf } from '../../client/lookup/names.ts';
import { LOCAL_CONTEXT } from '../../model/cluster/context.ts';
import { isTargetFlag } from '../flags/target-flags.ts';
import type { Expected } from './expect.ts';

/** A shell is frozen while it waits. */
const PATIENCE_MS = 1500;

/** From the cluster that the line would reach, if that runs. Whatever goes wrong, there are just no names. */
export async function liveNames({ names = [], given = {} }: Expected, begun: string): Promise<Choice[]> {
  const owner = given.alloc || given.allocation || given.workload || given.job;
  const patience = delay(PATIENCE_MS, [], { ref: false });
  const asked = names.map(async (kind) =>
    kind === 'context' ? contextNames() : namesOf(apiFor(given), kind, { begun, owner }),
  );
  return (await Promise.all(asked.map((answer) => Promise.race([answer.catch(() => []), patience])))).flat();
}

const contextNames = (): Choice[] => [
  { value: LOCAL_CONTEXT, about: 'the local cluster' },
  ...[...readContexts().named].map(([value, { address, home }]) => ({ value, about: address ?? home })),
];

function apiFor(given: Readonly<Record<string, string>>): Api {
  const typed = Object.entries(given)
    .filter(([name]) => isTargetFlag(name))
    .map(([name, value]) => [name, name === 'tls-skip-verify' ? (parseBool(value) ?? true) : value]);
  const { namespace, region, ...cluster } = chooseTarget(Object.fromEntries(typed));
  return new Api(targetEndpoint(cluster), { namespace, region });
}
