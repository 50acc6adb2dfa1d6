// The parameters that any request may carry, whether or not its route has a use for them.

import { UserError } from '../base/errors.ts';
import { parseDuration } from '../base/time.ts';
import { parseBool } from '../base/words.ts';
import type { Server } from '../server/server.ts';
import { regionsOf, whichRegions } from '../server/supplies.ts';
import type { ApiRequest } from './request.ts';
import type { Route } from './route.ts';

const isCount = (text: string): boolean => /^\d+$/.test(text);

/** Each complaint is in Nomad's words. `stale` changes nothing here, since the only server is the leader. */
const READ_OPTIONS = [
  { name: 'index', complaint: 'Invalid index', example: '42', fits: isCount },
  { name: 'wait', complaint: 'Invalid wait time', example: '30s', fits: (text) => parseDuration(text) !== undefined },
  {
    name: 'per_page',
    complaint: 'Expect a number for `per_page` query string parameter',
    example: '20',
    fits: isCount,
  },
  {
    name: 'stale',
    complaint: 'Expect `true` or `false` for `stale` query string parameter',
    example: 'true',
    fits: (text) => parseBool(text) !== undefined,
  },
] as const satisfies readonly { name: string; complaint: string; example: string; fits: (text: string) => boolean }[];

/** These are about the agent that is asked, so a client with the wrong region can still learn the right one. */
const OF_NO_REGION = ['/v1/regions', '/v1/agent/self', '/v1/agent/members', '/v1/metrics'];

export function assertQueryOptions({ method, path }: Route, request: ApiRequest, server: Server): void {
  for (const { name, complaint, example, fits } of method === 'GET' ? READ_OPTIONS : []) {
    const text = request.text(name);
    if (text === undefined || fits(text)) continue;
    throw new UserError(complaint, {
      code: 'invalid',
      why: `"${name}" is ${text}, and takes a value like ${example}.`,
    });
  }
  const region = request.text('region') ?? 'global';
  if (region === 'global' || OF_NO_REGION.includes(path) || regionsOf(server).includes(region)) return;
  throw new UserError(`No path to region "${region}": ${whichRegions(server)}.`, { code: 'invalid' });
}
