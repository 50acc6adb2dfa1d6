import type { VariableCapability } from '../../acl/capabilities.ts';
import { UserError } from '../../base/errors.ts';
import { formatDuration, type Nanos } from '../../base/time.ts';
import { text, textMap } from '../../jobspec/kinds.ts';
import { type VariableKey, type VariableSpec, variableKey } from '../../model/access/variable.ts';
import { DEFAULT_LOCK_TERMS, type LockTerms, type VariableLock } from '../../model/access/variable-lock.ts';
import { UNSTORED } from '../../model/record.ts';
import { found } from '../../server/lookups.ts';
import type { Server } from '../../server/server.ts';
import { acquireLock, releaseLock, renewLock } from '../../server/variables/locks.ts';
import {
  deleteVariable,
  listVariables,
  lockOn,
  putVariable,
  readVariable,
  type VariableOutcome,
} from '../../server/variables/variables.ts';
import { durationOrText, type JsonFields } from '../json-fields.ts';
import { anyCaller, anyToken, depending, type Need, right, withBody } from '../needs.ts';
import { readList, readRecord } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { done, type Reply, type Route, route } from '../route.ts';

const LOCK_OPERATIONS = ['lock-acquire', 'lock-release', 'lock-renew'] as const;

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
      stub: (variable) => withLock(request, server, variable),
    })(request, server),
  ),
  route('GET /v1/var/*', onPath('read'), (request, server) => {
    const key = keyIn(request);
    return readRecord(
      'variables',
      (_, state) => found('variable', state.variables.get(variableKey(key))),
      () => withLock(request, server, found('variable', readVariable(server, key.Namespace, key.Path))),
    )(request, server);
  }),
  route('PUT /v1/var/*', toWrite, put),
  route('DELETE /v1/var/*', onPath('destroy'), async (request, server) => {
    const key = keyIn(request);
    const outcome = await deleteVariable(server, key, request.count('cas'));
    return outcome.isConflict ? conflict(request, key, outcome) : { ...done(outcome.index), status: 204 };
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
  const key = keyToWrite(request, body);
  const outcome = await write(
    request,
    server,
    { ...key, Items: body.read('Items', textMap) ?? {} },
    body.object('Lock'),
  );
  if (outcome.isConflict) return conflict(request, key, outcome);
  return { json: { ...outcome.variable, Lock: shownLock(outcome.lock) }, index: outcome.index };
}

function write(request: ApiRequest, server: Server, spec: VariableSpec, lock?: JsonFields): Promise<VariableOutcome> {
  const [operation, another] = LOCK_OPERATIONS.filter((name) => request.query.has(name));
  const [checkIndex, lockId] = [request.count('cas'), lock?.read('ID', text) ?? ''];
  if (another) throw invalid('multiple lock operations');
  if (!operation) {
    if (lock && !lockId) throw invalid('variable should not contain lock definition');
    return putVariable(server, spec, checkIndex, lockId);
  }
  if (checkIndex !== undefined) throw invalid("CAS can't be used with lock operations");
  if (operation === 'lock-acquire') {
    const term = (name: keyof LockTerms): Nanos => lock?.read(name, durationOrText) || DEFAULT_LOCK_TERMS[name];
    return acquireLock(server, spec, { TTL: term('TTL'), LockDelay: term('LockDelay') }, lockId);
  }
  if (!lockId) throw invalid('missing lock ID');
  if (operation === 'lock-renew') return renewLock(server, spec, lockId);
  if (Object.keys(spec.Items).length > 0) throw invalid("lock release operation doesn't take variable items");
  return releaseLock(server, spec, lockId);
}

const invalid = (message: string): UserError => new UserError(message, { code: 'invalid' });

const shownLock = (lock: VariableLock | undefined): object | undefined =>
  lock && { ID: lock.ID, TTL: formatDuration(lock.TTL), LockDelay: formatDuration(lock.LockDelay) };

/** A lock's id lets anyone act as its holder, so only a management token reads it. */
function withLock({ caller }: ApiRequest, { state, options }: Server, variable: VariableKey): object {
  if (!caller.rights.isManagement) return variable;
  return { ...variable, Lock: shownLock(lockOn(state, variable, options.clock.now())) };
}

/** It shows what is in the way, but its items only to a caller who may read them. */
function conflict({ caller }: ApiRequest, key: VariableKey, { variable, index }: VariableOutcome): Reply {
  const found = variable ?? { ...key, ...UNSTORED, CreateTime: 0, ModifyTime: 0 };
  const json = caller.rights.onVariable(key.Namespace, key.Path, 'read') ? found : { ...found, Items: undefined };
  return { json, status: 409, index };
}
