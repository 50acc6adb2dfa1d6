import { UserError } from '../../base/errors.ts';
import { freeform, text, textList, textMap } from '../../jobspec/kinds.ts';
import type { NamespaceCapabilities } from '../../model/access/namespace.ts';
import { found } from '../../server/lookups.ts';
import { namespaceNamed, namespacesOf } from '../../server/namespace-lookups.ts';
import { deleteNamespace, putNamespace } from '../../server/namespaces.ts';
import type { Server } from '../../server/server.ts';
import type { JsonFields } from '../json-fields.ts';
import { anyCaller, depending, management, right } from '../needs.ts';
import { hasPrefix, readList, readRecord } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { done, type Reply, type Route, route } from '../route.ts';

const toSee = depending(({ id }) => right(`a capability in namespace "${id}"`, (rights) => rights.seesNamespace(id)));

export const namespaceRoutes: readonly Route[] = [
  route(
    'GET /v1/namespaces',
    anyCaller,
    readList(['namespaces'], {
      rows: (request, state) =>
        namespacesOf(state).filter(({ Name }) => hasPrefix(Name, request) && request.caller.rights.seesNamespace(Name)),
      position: ({ Name }) => Name,
    }),
  ),
  route(
    'GET /v1/namespace/:id',
    toSee,
    readRecord('namespaces', ({ id }, state) => found('Namespace', namespaceNamed(state, id))),
  ),
  route('PUT /v1/namespace', management, apply),
  route('PUT /v1/namespace/:id', management, apply),
  route('DELETE /v1/namespace/:id', management, async ({ id }, server) => done(await deleteNamespace(server, id))),
];

async function apply(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  const Name = body.read('Name', text);
  if (request.id && request.id !== Name)
    throw new UserError(`The path names the namespace "${request.id}", and the body "${Name}".`, { code: 'invalid' });
  const capabilities = body.object('Capabilities');
  const index = await putNamespace(server, {
    Name,
    Description: body.read('Description', text),
    Meta: body.read('Meta', textMap),
    Capabilities: capabilities ? capabilitiesIn(capabilities) : null,
    Quota: body.read('Quota', text),
    NodePoolConfiguration: body.read('NodePoolConfiguration', freeform),
    VaultConfiguration: body.read('VaultConfiguration', freeform),
    ConsulConfiguration: body.read('ConsulConfiguration', freeform),
  });
  return done(index);
}

const capabilitiesIn = (fields: JsonFields): NamespaceCapabilities => ({
  EnabledTaskDrivers: fields.read('EnabledTaskDrivers', textList),
  DisabledTaskDrivers: fields.read('DisabledTaskDrivers', textList),
  EnabledNetworkModes: fields.read('EnabledNetworkModes', textList),
  DisabledNetworkModes: fields.read('DisabledNetworkModes', textList),
});
