// What a request needs of a token. Nomad says only "Permission denied", so the client has to know.
// The agent's routes declare the same in code that the CLI does not load. A test holds the two together.

import type { Area, Level, NamespaceCapability } from '../../acl/capabilities.ts';
import { isObject } from '../../base/collections.ts';
import { ALL_NAMESPACES, DEFAULT_NAMESPACE } from '../../model/record.ts';
import type { Request } from './request.ts';

interface Asked extends Request {
  /** What the path has in place of its `*`. */
  readonly id: string;
  readonly namespace: string;
}

type Wording = (asked: Asked) => string;

const either = (capabilities: readonly NamespaceCapability[]): string =>
  capabilities.map((each) => `"${each}"`).join(' or ');

const inNamespace =
  (...capabilities: NamespaceCapability[]): Wording =>
  ({ namespace }) =>
    `${either(capabilities)} in ${namespace === ALL_NAMESPACES ? 'some namespace' : `namespace "${namespace}"`}`;

/** A record that is named by its id is judged in its own namespace, whichever the request names. */
const of =
  (noun: string, ...capabilities: NamespaceCapability[]): Wording =>
  () =>
    `${either(capabilities)} in the ${noun}'s namespace`;

const area =
  (name: Area, level: Level): Wording =>
  () =>
    `${name} { policy = "${level}" }`;

const onVariable =
  (capability: string): Wording =>
  ({ id, namespace }) =>
    `"${capability}" on variable "${id}" in namespace "${namespace}"`;

const onPool =
  (capability: string): Wording =>
  ({ id, body }) =>
    `"${capability}" on node pool "${id || (isObject(body) ? body.Name : '')}"`;

const both =
  (first: Wording, second: Wording): Wording =>
  (asked) =>
    `${first(asked)}, and ${second(asked)}`;

const also =
  (first: Wording, more: string): Wording =>
  (asked) =>
    `${first(asked)}, ${more}`;

const management: Wording = () => 'a management token';

const toStop: Wording = (asked) =>
  (asked.query?.purge
    ? inNamespace('submit-job', 'purge-job')
    : inNamespace('submit-job', 'deregister-job', 'purge-job'))(asked);

const toListVolumes: Wording = (asked) =>
  asked.query?.type === 'host'
    ? inNamespace('host-volume-read')(asked)
    : inNamespace('csi-list-volume', 'csi-read-volume', 'list-jobs')(asked);

const IN_RAW_EXEC = 'and "alloc-node-exec" for a raw_exec task';

/** The first that matches counts. `*` is one segment of a path, `**` is the rest, and PUT stands for POST too. */
export const RIGHTS: Readonly<Record<string, Wording>> = {
  'GET jobs': inNamespace('list-jobs'),
  '(GET|PUT) jobs/statuses': inNamespace('read-job'),
  'PUT jobs/parse': inNamespace('parse-job', 'submit-job'),
  'PUT validate/job': inNamespace('read-job'),
  'PUT (jobs|job/*)': also(inNamespace('submit-job', 'register-job'), 'and the right to mount any volume of the job'),
  'DELETE job/*': toStop,
  'GET job/*/scale': inNamespace('read-job', 'read-job-scaling'),
  'GET job/*/action': also(both(inNamespace('read-job'), inNamespace('alloc-exec')), IN_RAW_EXEC),
  'GET job/**': inNamespace('read-job'),
  'PUT job/*/plan': inNamespace('submit-job', 'plan-job'),
  'PUT job/*/scale': inNamespace('scale-job', 'submit-job'),
  'PUT job/*/revert': inNamespace('submit-job', 'revert-job'),
  'PUT job/*/stable': inNamespace('submit-job', 'stable-job'),
  'PUT job/*/evaluate': inNamespace('submit-job', 'evaluate-job'),
  'PUT job/*/dispatch': inNamespace('dispatch-job'),
  'PUT job/*/periodic/force': inNamespace('dispatch-job', 'submit-job', 'force-periodic-job'),
  '(PUT|DELETE) job/*/versions/*/tag': inNamespace('submit-job', 'tag-job-version'),
  'GET scaling/policies': inNamespace('list-scaling-policies'),
  'GET scaling/policy/*': of('policy', 'read-scaling-policy'),

  'GET (allocations|evaluations(/count)?|deployments|services|service/*)': inNamespace('read-job'),
  'GET (allocation/**|client/allocation/*/(stats|checks))': of('allocation', 'read-job'),
  'PUT (allocation/*/stop|client/allocation/*/(restart|signal))': of('allocation', 'alloc-lifecycle'),
  '(GET|PUT) client/allocation/*/gc': of('allocation', 'submit-job', 'gc-allocation'),
  'GET client/allocation/*/exec': also(of('allocation', 'alloc-exec'), IN_RAW_EXEC),
  'GET client/fs/logs/*': of('allocation', 'read-logs', 'read-fs'),
  'GET client/fs/**': of('allocation', 'read-fs'),
  'GET evaluation/**': of('evaluation', 'read-job'),
  'GET deployment/**': of('deployment', 'read-job'),
  'PUT deployment/promote/*': of('deployment', 'submit-job', 'promote-deployment'),
  'PUT deployment/pause/*': of('deployment', 'submit-job', 'pause-deployment'),
  'PUT deployment/fail/*': of('deployment', 'submit-job', 'fail-deployment'),
  'PUT deployment/allocation-health/*': of('deployment', 'submit-job', 'set-alloc-health-deployment'),
  'DELETE service/**': inNamespace('submit-job', 'delete-service-registration'),
  'GET event/stream': also(inNamespace('read-job'), 'and node { policy = "read" } for the events of nodes'),

  'GET var/**': onVariable('read'),
  'PUT var/**': onVariable('write'),
  'DELETE var/**': onVariable('destroy'),

  'GET volumes': toListVolumes,
  'GET volumes/claims': inNamespace('host-volume-read'),
  'GET volume/host/*': of('volume', 'host-volume-read'),
  'PUT volume/host/create': inNamespace('host-volume-create'),
  'PUT volume/host/register': inNamespace('host-volume-register'),
  'DELETE volume/host/*(/delete)?': of('volume', 'host-volume-delete'),
  'DELETE volumes/claim/*': of('claim', 'host-volume-delete'),
  'GET volume/csi/*': inNamespace('csi-read-volume', 'csi-mount-volume', 'read-job'),
  'DELETE volume/csi/*': inNamespace('csi-write-volume'),
  'DELETE volume/csi/*/detach': both(inNamespace('csi-write-volume'), inNamespace('csi-read-volume')),
  '(PUT|DELETE) volume/csi/**': both(inNamespace('csi-write-volume'), area('plugin', 'read')),
  'GET plugins': area('plugin', 'list'),
  'GET plugin/csi/*': area('plugin', 'read'),

  'GET node/pool/*/nodes': both(onPool('read'), area('node', 'read')),
  'GET node/pool/*(/jobs)?': onPool('read'),
  'PUT node/(pools|pool/*)': onPool('write'),
  'DELETE node/pool/*': onPool('delete'),
  'GET (nodes|node/*(/allocations)?|client/(stats|metadata)|agent/members)': area('node', 'read'),
  'PUT (node/*/(drain|eligibility|evaluate|purge)|client/metadata)': area('node', 'write'),
  '(GET|PUT) client/gc': area('node', 'write'),

  'GET (agent/(self|monitor|servers)|metrics)': area('agent', 'read'),
  'GET operator/(scheduler/configuration|autopilot/health)': area('operator', 'read'),
  'PUT operator/scheduler/configuration': area('operator', 'write'),
  'GET namespace/*': ({ id }) => `a capability in namespace "${id}"`,
  '(PUT|DELETE) (namespace(/*)?|system/(gc|reconcile/summaries)|evaluations|acl/(policy|role|token)(/*)?)': management,
  '(GET|PUT) operator/snapshot': management,
  'GET (acl/tokens|operator/raft/configuration)': management,
  'GET acl/policy/*': also(management, 'or one that has this policy'),
  'GET acl/role/**': also(management, 'or one that has this role'),
  'GET acl/token/*': also(management, 'or that very token'),
};

/** To follow "This needs". Undefined for a route that is not known here. */
export function rightFor(request: Request): string | undefined {
  const { method = 'GET', path, query } = request;
  const signature = `${method === 'POST' ? 'PUT' : method} ${path.replace('/v1/', '')}`;
  for (const [pattern, wording] of Object.entries(RIGHTS)) {
    const source = pattern.replaceAll('(', '(?:').replace(/\*+/g, (stars) => (stars === '*' ? '([^/]+)' : '(.+)'));
    const [isMatch, ...ids] = new RegExp(`^${source}$`).exec(signature) ?? [];
    if (!isMatch) continue;
    const id = decodeURIComponent(ids.find(Boolean) ?? '');
    return wording({ ...request, id, namespace: String(query?.namespace || DEFAULT_NAMESPACE) });
  }
  return undefined;
}
