import { setTimeout as delay } from 'node:timers/promises';
import { Api } from '../../client/api.ts';
import { remoteEndpoint, socketEndpoint } from '../../client/endpoint.ts';
import { currentHome } from '../../client/home.ts';
import { type Choice, namesOf } from '../../client/names.ts';
import { ApiCommand } from '../api-command.ts';
import { type TlsFlags, tlsChoices } from '../tls-flags.ts';
import type { Expected } from './expect.ts';

/** A shell is frozen while it waits. */
const PATIENCE_MS = 1500;

/** From the cluster that the line would reach, if that runs. Whatever goes wrong, there are just no names. */
export async function liveNames({ names = [], given = {} }: Expected, begun: string): Promise<Choice[]> {
  const owner = given.alloc || given.allocation || given.workload || given.job;
  const patience = delay(PATIENCE_MS, [], { ref: false });
  const asked = names.map(async (kind) => namesOf(apiFor(given), kind, { begun, owner }));
  return (await Promise.all(asked.map((answer) => Promise.race([answer.catch(() => []), patience])))).flat();
}

function apiFor(given: Readonly<Record<string, string>>): Api {
  const flags: Record<string, string | boolean | undefined> = { 'tls-skip-verify': given['tls-skip-verify'] === '' };
  for (const [name, flag] of Object.entries(ApiCommand.baseFlags)) {
    if (flag.env) flags[name] = given[name] ?? process.env[flag.env];
  }
  const { address, token, namespace, region } = flags as Partial<Record<string, string>>;
  const endpoint = address
    ? remoteEndpoint(address, token, tlsChoices(flags as TlsFlags))
    : socketEndpoint(currentHome(), token);
  return new Api(endpoint, { namespace, region });
}
