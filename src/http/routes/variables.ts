import type { VariableCapability } from '../../acl/capabilities.ts';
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
import type { JsonFields } from '../json-fields.ts';
import { anyCaller, anyToken, depending, type Need, right, withBody } from '../needs.ts';
import { readList, readRecord } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { type Reply, type Route, route } from '../route.ts';

const LOCK_OPERATIONS = ['lock-acquire', 'lock-release', 'lock-renew'];

const onVariable = ({ Namespace, Path }: VariableKey, capability: VariableCapability): Need =>
  right(`"${capability}" on variable "${Path}" in namespace "${Namespace}"`, (rights) =>
    rights.onVariable(Namespace, Path, capability),
  );

const onPath = (capability: VariableCapability): Need => depending((request) => onVariable(keyIn(request), capability));
const toWrite = withBody(anyToken, (body, request) => onVariable(keyToWrite(request, body), 'write'));

export const variableRoutes: readonly Route[] = [
  route('GET /v1/vars', anyCaller, (request, server) =>
    readList(['variables'], {
      rows: () =>
        listVariables(server, request.namespaceFilter, request.text('prefix')).filter(({ Namespace, Path }) =>
          request.caller.rights.onVariable(Namespace, Path, 'list'),
        ),
      position: ({ Namespace, Path }) => `${Namespace}.${Path}`,
    })(request, server),
  ),
  route('GET /v1/var/*', onPath('read'), (request, server) => {
    const key = keyIn(request);
    return readRecord(
      'variables',
      (_, state) => found('variable', state.variables.get(variableKey(key))),
      () => readVariable(server, key.Namespace, key.Path),
    )(request, server);
  }),
  route('PUT /v1/var/*', toWrite, put),
  route('DELETE /v1/var/*', onPath('destroy'), async (request, server) => {
    const key = keyIn(request);
    const outcome = await deleteVariable(server, key, request.count('cas'));
    return outcome.isConflict ? conflict(request, key, outcome) : { json: null, status: 204, index: outcome.index };
  }),
];

function keyIn({ namespace, rest }: ApiRequest): VariableKey {
  if (!rest) throw new UserError('missing variable path', { code: 'invalid' });
  return { Namespace: namespace, Path: rest };
}

/** As in Nomad, the body's namespace wins over the request's, and the request's path over the body's. */
const keyToWrite = (request: ApiRequest, body: JsonFields): VariableKey => ({
  ...keyIn(request),
  Namespace: body.read('Namespace', text) || request.namespace,
});

async function put(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  if (body.raw('Lock') || LOCK_OPERATIONS.some((name) => request.query.has(name)))
    throw new UserError('Locks on variables are not supported by nomadish', { code: 'unsupported' });
  const key = keyToWrite(request, body);
  const outcome = await putVariable(server, { ...key, Items: body.read('Items', textMap) ?? {} }, request.count('cas'));
  return outcome.isConflict ? conflict(request, key, outcome) : { json: outcome.variable, index: outcome.index };
}

/** It shows what is in the way, but its items only to a caller who may read them. */
function conflict({ caller }: ApiRequest, key: VariableKey, { variable, index }: VariableOutcome): Reply {
  const found = variable ?? { ...key, ...UNSTORED, CreateTime: 0, ModifyTime: 0 };
  const json = caller.rights.onVariable(key.Namespace, key.Path, 'read') ? found : { ...found, Items: undefined };
  return { json, status: 409, index };
}
