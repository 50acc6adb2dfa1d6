import { UserError } from '../../base/errors.ts';
import { text, textMap } from '../../jobspec/kinds.ts';
import { UNSTORED } from '../../model/record.ts';
import { type VariableKey, variableKey } from '../../model/variable.ts';
import { found } from '../../server/lookups.ts';
import type { Server } from '../../server/server.ts';
import {
  deleteVariable,
  listVariables,
  putVariable,
  readVariable,
  type VariableOutcome,
} from '../../server/variables.ts';
import { readList, readRecord } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { type Reply, type Route, route } from '../route.ts';

const LOCK_OPERATIONS = ['lock-acquire', 'lock-release', 'lock-renew'];

export const variableRoutes: readonly Route[] = [
  route('GET /v1/vars', 'token', (request, server) =>
    readList(['variables'], {
      rows: () => listVariables(server, request.namespaceFilter, request.text('prefix')),
      position: ({ Namespace, Path }) => `${Namespace}.${Path}`,
    })(request, server),
  ),
  route('GET /v1/var/*', 'token', (request, server) => {
    const key = keyIn(request);
    return readRecord(
      'variables',
      (_, state) => found('variable', state.variables.get(variableKey(key))),
      () => readVariable(server, key.Namespace, key.Path),
    )(request, server);
  }),
  route('PUT /v1/var/*', 'token', put),
  route('DELETE /v1/var/*', 'token', async (request, server) => {
    const key = keyIn(request);
    const outcome = await deleteVariable(server, key, request.count('cas'));
    return outcome.isConflict ? conflict(key, outcome) : { json: null, status: 204, index: outcome.index };
  }),
];

function keyIn({ namespace, rest }: ApiRequest): VariableKey {
  if (!rest) throw new UserError('missing variable path', { code: 'invalid' });
  return { Namespace: namespace, Path: rest };
}

async function put(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  if (body.raw('Lock') || LOCK_OPERATIONS.some((name) => request.query.has(name)))
    throw new UserError('Locks on variables are not supported by nomadish', { code: 'unsupported' });
  // As in Nomad, the body's namespace wins over the request's, and the request's path over the body's.
  const key = { ...keyIn(request), Namespace: body.read('Namespace', text) || request.namespace };
  const outcome = await putVariable(server, { ...key, Items: body.read('Items', textMap) ?? {} }, request.count('cas'));
  return outcome.isConflict ? conflict(key, outcome) : { json: outcome.variable, index: outcome.index };
}

const conflict = (key: VariableKey, { variable, index }: VariableOutcome): Reply => ({
  json: variable ?? { ...key, ...UNSTORED, CreateTime: 0, ModifyTime: 0 },
  status: 409,
  index,
});
