// What a route can ask of its caller. The handler enforces it: see guard.ts.

import type { Area, Level, NamespaceCapability, NodePoolCapability } from '../acl/capabilities.ts';
import type { Rights } from '../acl/rights.ts';
import { ALL_NAMESPACES } from '../model/record.ts';
import { namespaceNames } from '../server/namespace-lookups.ts';
import type { Server } from '../server/server.ts';
import type { JsonFields } from './json-fields.ts';
import type { ApiRequest } from './request.ts';

export interface Need {
  /** What the caller lacks, to follow "This needs". The caller reads it, so it must tell nothing of a hidden record. */
  readonly lack: (request: ApiRequest, server: Server) => string | undefined;
  /** What else the body calls for. It is read only for a caller who lacks nothing so far. */
  readonly given?: (body: JsonFields, request: ApiRequest, server: Server) => Need;
}

export const need = (what: string, isMet: (request: ApiRequest, server: Server) => boolean): Need => ({
  lack: (request, server) => (isMet(request, server) ? undefined : what),
});

export const right = (what: string, isHeld: (rights: Rights) => boolean): Need =>
  need(what, ({ caller }) => isHeld(caller.rights));

/** For a need that depends on what is asked for. */
export const depending = (choose: (request: ApiRequest, server: Server) => Need): Need => ({
  lack: (request, server) => choose(request, server).lack(request, server),
});

export const withBody = ({ lack }: Need, given: NonNullable<Need['given']>): Need => ({ lack, given });

/** In order: one is not looked at until those before it are met, and so may speak of what they protect. */
export const all = (...needs: readonly Need[]): Need => ({
  lack: (request, server) =>
    needs.reduce<string | undefined>((lack, next) => lack ?? next.lack(request, server), undefined),
});

export const anyone: Need = { lack: () => undefined };

/** For a list that is filtered row by row. Unlike `anyone`, it asks who calls, and so refuses a wrong token. */
export const anyCaller = right('nothing', () => true);

/** The anonymous policy stands in for a token. */
export const anyToken = need('a token', ({ caller }) => caller.kind !== 'anonymous' || caller.policies.length > 0);

export const management = right('a management token', ({ isManagement }) => isManagement);

export const ownersSocket = all(
  need("the owner's socket", ({ isOnSocket }) => isOnSocket),
  management,
);

const area =
  (name: Area) =>
  (level: Level): Need =>
    right(`${name} { policy = "${level}" }`, (rights) => rights.level(name, level));

export const onNodes = area('node');
export const onPlugins = area('plugin');
export const onAgent = area('agent');
export const asOperator = area('operator');

export const onPoolNamed = (name: string, capability: NodePoolCapability): Need =>
  right(`"${capability}" on node pool "${name}"`, (rights) => rights.onNodePool(name, capability));

/** The one that the path names. */
export const onPool = (capability: NodePoolCapability): Need => depending(({ id }) => onPoolNamed(id, capability));

/** Wherever several capabilities are given, any one will do. */
type Capabilities = readonly NamespaceCapability[];

export const holding =
  (...capabilities: Capabilities) =>
  (rights: Rights, namespace: string): boolean =>
    capabilities.some((capability) => rights.inNamespace(namespace, capability));

export type NamespaceTest = ReturnType<typeof holding>;

const either = (capabilities: Capabilities): string => capabilities.map((each) => `"${each}"`).join(' or ');

const MOST_NAMESPACES_NAMED = 3;

/** The likeliest cause of a refusal is a forgotten `-namespace`, so it says where the caller does have the right. */
const heldIn = (name: string, what: string, holds: NamespaceTest): Need => ({
  lack({ caller: { rights } }, { state }) {
    if (holds(rights, name)) return undefined;
    const others = namespaceNames(state).filter((other) => holds(rights, other));
    const named = others.slice(0, MOST_NAMESPACES_NAMED).map((other) => `"${other}"`);
    const more = others.length > named.length ? ` and ${others.length - named.length} more` : '';
    return `${what} in namespace "${name}"${named.length > 0 ? `, but has it only in ${named.join(', ')}${more}` : ''}`;
  },
});

export const inNamespaceNamed = (name: string, ...capabilities: Capabilities): Need =>
  heldIn(name, either(capabilities), holding(...capabilities));

/** The request's. */
export const inNamespace = (...capabilities: Capabilities): Need =>
  depending(({ namespace }) => inNamespaceNamed(namespace, ...capabilities));

const holdsSomewhere = (holds: NamespaceTest, { caller, namespace }: ApiRequest, { state }: Server): boolean =>
  (namespace !== ALL_NAMESPACES && holds(caller.rights, namespace)) ||
  namespaceNames(state).some((name) => holds(caller.rights, name));

/** Comes before a body that names the namespace. */
export const inSomeNamespace = (...capabilities: Capabilities): Need =>
  need(either(capabilities), (request, server) => holdsSomewhere(holding(...capabilities), request, server));

/** In the request's namespace or, for `*`, in any. The route must then show only what is `visible`. */
export const toListWhere = (what: string, holds: NamespaceTest): Need =>
  depending(({ namespaceFilter: name }) =>
    name === undefined
      ? need(`${what} in some namespace`, (request, server) => holdsSomewhere(holds, request, server))
      : heldIn(name, what, holds),
  );

export const toList = (...capabilities: Capabilities): Need =>
  toListWhere(either(capabilities), holding(...capabilities));

export function visible<Row extends { readonly Namespace: string }>(
  { caller: { rights } }: ApiRequest,
  holds: NamespaceTest,
  rows: readonly Row[],
): Row[] {
  return rows.filter(({ Namespace }) => holds(rights, Namespace));
}

export const readsJobs = holding('read-job');
export const readsServices: NamespaceTest = (rights, namespace) => rights.readsServicesIn(namespace);

type TableOfIds = 'allocations' | 'evaluations' | 'deployments' | 'hostVolumes' | 'volumeClaims';

/** In the namespace of the record with that id, whatever the request claims. If there is none, the route says so. */
const ofRecord =
  (table: TableOfIds, noun: string, idIn = (request: ApiRequest): string => request.id) =>
  (...capabilities: Capabilities): Need =>
    need(`${either(capabilities)} in the ${noun}'s namespace`, (request, server) => {
      const [record, holds] = [server.state[table].get(idIn(request)), holding(...capabilities)];
      return record ? holds(request.caller.rights, record.Namespace) : holdsSomewhere(holds, request, server);
    });

export const onAllocationIn = (idIn: (request: ApiRequest) => string) => ofRecord('allocations', 'allocation', idIn);
export const onVolumeWithId = (id: string) => ofRecord('hostVolumes', 'volume', () => id);

export const onAllocation = ofRecord('allocations', 'allocation');
export const onEvaluation = ofRecord('evaluations', 'evaluation');
export const onDeployment = ofRecord('deployments', 'deployment');
export const onVolume = ofRecord('hostVolumes', 'volume');
export const onVolumeClaim = ofRecord('volumeClaims', 'claim');

/** For what amounts to the owner's rights. `cause` names it, and is undefined if there is nothing of the kind. */
export const hostAccess = (cause: () => string | undefined): Need => ({
  lack({ caller }, { options }) {
    const found = caller.rights.isManagement || options.sharesHostAccess ? undefined : cause();
    return (
      found &&
      `a management token, since ${found} amounts to the owner's rights (see share_host_access in the agent's acl block)`
    );
  },
});
