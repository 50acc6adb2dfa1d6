// Asks an empty cluster every question below with every token below. `access-survey.json` holds Nomad 1.11.3's answers.

import { setTimeout as delay } from 'node:timers/promises';

const words = (text: string) => text.split(/\s+/);
const allowing = (...capabilities) => `namespace "default" { capabilities = ${JSON.stringify(capabilities)} }\n`;
const named = (names: string, rules) =>
  Object.fromEntries(words(names).map((name) => [name, rules(...name.split(':'))]));

const POLICIES = {
  ...named(
    `list-jobs parse-job read-job submit-job dispatch-job read-logs read-fs alloc-exec alloc-lifecycle read-job-scaling
    scale-job csi-list-volume csi-read-volume host-volume-create host-volume-register host-volume-read host-volume-write
    host-volume-delete register-job revert-job deregister-job purge-job evaluate-job plan-job stable-job fail-deployment
    pause-deployment promote-deployment set-alloc-health-deployment gc-allocation force-periodic-job`,
    allowing,
  ),
  ...named(
    'default:read default:write default:scale default:deny other:write',
    (name, policy) => `namespace "${name}" { policy = "${policy}" }`,
  ),
  ...named(
    'node:read node:write agent:read agent:write operator:read operator:write',
    (area, policy) => `${area} { policy = "${policy}" }`,
  ),
  ...named('pool:read pool:write pool:delete', (_, right) => `node_pool "*" { capabilities = ["${right}"] }`),
  ...named(
    'var:list var:read var:write var:destroy',
    (_, right) => `namespace "default" {\nvariables {\npath "app/*" { capabilities = ["${right}"] }\n}\n}`,
  ),
  ...named(
    'mount:read mount:write',
    (_, policy) => `${allowing('register-job')}host_volume "data" { policy = "${policy}" }`,
  ),
  'pool-and-nodes': 'node { policy = "read" }\nnode_pool "*" { policy = "read" }',
};

const TASK = { Name: 'main', Driver: 'raw_exec', Config: { command: '/bin/sleep', args: ['600'] } };
const job = (ID, more = {}, group = {}) => ({
  Job: { ID, TaskGroups: [{ Name: 'app', Count: 0, Tasks: [TASK], ...group }], ...more },
});
const mounting = (ReadOnly) =>
  job('mounts', {}, { Volumes: { data: { Name: 'data', Type: 'host', Source: 'data', ReadOnly } } });
const NOBODY = '00000000-0000-4000-8000-000000000000';

/** Each is a request and perhaps its body, chosen to leave the cluster fit for the next. */
const questions = (DeploymentID: string, folder: string) => [
  ...words(`agent/health status/leader status/peers regions agent/members agent/self metrics
    jobs jobs?namespace=* jobs?namespace=other job/web job/absent job/web?namespace=other job/web/summary job/web/versions
    job/web/submission?version=0 job/web/allocations job/web/evaluations job/web/deployments job/web/deployment job/web/scale
    job/web/services job/web/actions allocations allocations?namespace=* allocation/ALLOC allocation/ALLOC?namespace=other
    allocation/ALLOC/services client/allocation/ALLOC/stats client/allocation/ALLOC/checks
    client/allocation/ALLOC/gc client/fs/logs/ALLOC?task=main&type=stdout client/fs/ls/ALLOC
    client/fs/ls/ALLOC?namespace=other client/fs/stat/ALLOC?path=alloc client/fs/cat/ALLOC?path=alloc/logs/main.stdout.0
    client/fs/readat/ALLOC?path=alloc/logs/main.stdout.0&offset=0&limit=1
    client/fs/stream/ALLOC?path=alloc/logs/main.stdout.0&follow=false evaluations evaluations?namespace=* evaluation/EVAL
    evaluation/EVAL/allocations deployments deployments?namespace=* deployment/DEPLOYMENT deployment/allocations/DEPLOYMENT
    nodes node/NODE node/NODE/allocations client/stats?node_id=NODE client/metadata?node_id=NODE client/gc?node_id=NODE
    node/pools node/pool/default node/pool/default/nodes node/pool/default/jobs operator/scheduler/configuration
    services services?namespace=* service/web vars vars?namespace=* var/app/key var/else
    volumes?type=host volumes?type=csi volume/host/VOLUME volumes/claims namespaces namespace/other
    acl/policies acl/policy/read-job acl/roles acl/tokens`).map((path) => [`GET ${path}`]),
  ['PUT jobs', job('idle')],
  ['PUT jobs#in-other', job('idle', { Namespace: 'other' })],
  ['PUT jobs?namespace=default#claiming-other', job('idle', { Namespace: 'other' })],
  ['PUT jobs#read-only-volume', mounting(true)],
  ['PUT jobs#writable-volume', mounting(false)],
  ['PUT job/idle', job('idle')],
  ['PUT job/mounts/plan', mounting(false)],
  ['PUT validate/job', job('idle')],
  ['PUT jobs/parse', { JobHCL: 'job "a" {}' }],
  ['PUT job/idle/scale', { Target: { Group: 'app' }, Count: 0 }],
  ['PUT job/idle/revert', { JobID: 'idle', JobVersion: 9999 }],
  ['PUT job/idle/stable', { JobID: 'idle', JobVersion: 9999 }],
  ['PUT job/idle/evaluate', { JobID: 'idle' }],
  ['PUT job/idle/dispatch', { JobID: 'idle' }],
  ['PUT job/idle/periodic/force'],
  ['DELETE job/idle'],
  ['DELETE job/absent?purge=true'],
  ['PUT client/allocation/ALLOC/restart', { TaskName: 'absent' }],
  ['PUT client/allocation/ALLOC/signal', { Task: 'absent', Signal: 'SIGCONT' }],
  ['PUT deployment/promote/DEPLOYMENT', { DeploymentID, All: true }],
  ['PUT deployment/pause/DEPLOYMENT', { DeploymentID, Pause: false }],
  ['PUT deployment/allocation-health/DEPLOYMENT', { DeploymentID, HealthyAllocationIDs: [NOBODY] }],
  ['PUT deployment/fail/DEPLOYMENT'],
  ['PUT node/NODE/eligibility', { Eligibility: 'eligible' }],
  ['PUT node/NODE/drain', { MarkEligible: true }],
  ['POST client/metadata?node_id=NODE', { Meta: { rack: '1' } }],
  ['PUT node/pools', { Name: 'spare' }],
  ['DELETE node/pool/absent'],
  ['PUT operator/scheduler/configuration', {}],
  ['PUT var/app/key', { Items: { a: 'b' } }],
  ['PUT var/app/key#in-other', { Namespace: 'other', Items: { a: 'b' } }],
  ['DELETE var/app/absent'],
  ['PUT volume/host/create', { Volume: { Name: 'made', PluginID: 'absent' } }],
  ['PUT volume/host/register', { Volume: { Name: 'found', NodeID: NOBODY, HostPath: folder } }],
  ['DELETE volume/host/VOLUME'],
  ['DELETE volumes/claim/NOBODY'],
  ['PUT namespace/other', { Name: 'other' }],
  ['DELETE namespace/absent'],
  ['PUT acl/token', { Type: 'management' }],
  ['DELETE acl/policy/absent'],
  ...words('all jobs allocs evals deployment nodes node_pools vars host_volumes').map((Context) => [
    `PUT search#${Context}`,
    { Prefix: '', Context },
  ]),
  ...words('all jobs nodes').map((Context) => [`PUT search/fuzzy#${Context}`, { Text: 'we', Context }]),
  ['PUT allocation/ALLOC/stop'],
  ['PUT system/gc'],
];

type Send = (signature: string, body: unknown, token: string) => Promise<{ status: number; text: string }>;

/** For each question, the tokens that are not refused: `*` if that is all of them, `tokens` if all but `anonymous`. */
export async function survey(send: Send, managementToken: string, folder: string) {
  const manage = async (signature, body?) => {
    const { status, text } = await send(signature, body, managementToken);
    if (status !== 200) throw new Error(`${signature}: ${text}`);
    return text && JSON.parse(text);
  };
  const tokens = { management: managementToken };
  for (const [name, Rules] of Object.entries(POLICIES)) {
    const Name = name.replace(':', '-');
    await manage(`PUT acl/policy/${Name}`, { Name, Rules });
    tokens[name] = (await manage('PUT acl/token', { Type: 'client', Policies: [Name] })).SecretID;
  }
  const names = await populate(manage, folder);
  const answers = {};
  for (const [question, body] of questions(names.DEPLOYMENT, folder)) {
    const signature = question.replace(/[A-Z]+(?! )\b/g, (name) => names[name] ?? name);
    const allowed = [];
    for (const [name, token] of Object.entries({ ...tokens, anonymous: '' })) {
      const { status, text } = await send(signature, body, token);
      // Nomad sends some of its refusals as failures.
      if (status !== 403 && !/Permission denied|Unknown allocation/.test(text)) allowed.push(name);
    }
    answers[question] = allowed
      .join(' ')
      .replace(Object.keys(tokens).join(' '), 'tokens')
      .replace('tokens anonymous', '*');
  }
  return answers;
}

async function populate(manage, folder: string) {
  const [{ ID: NODE }] = await manage('GET nodes');
  const RequestedCapabilities = [{ AccessMode: 'single-node-writer', AttachmentMode: 'file-system' }];
  const Volume = { Name: 'held', NodeID: NODE, HostPath: folder, RequestedCapabilities };
  const VOLUME = (await manage('PUT volume/host/register', { Volume })).Volume.ID;
  while ((await manage(`GET volume/host/${VOLUME}`)).State !== 'ready') await delay(20);
  await manage('PUT namespace/other', { Name: 'other' });
  await manage('PUT var/app/key', { Items: { a: 'b' } });
  await manage('PUT jobs', job('idle'));
  const Volumes = { held: { Name: 'held', Type: 'host', Source: 'held' } };
  await manage('PUT jobs', job('web', {}, { Count: 1, Volumes, Services: [{ Name: 'web', Provider: 'nomad' }] }));
  for (; ; await delay(20)) {
    const [allocation] = await manage('GET job/web/allocations');
    if (allocation?.ClientStatus !== 'running') continue;
    const DEPLOYMENT = (await manage('GET job/web/deployment')).ID;
    return { NODE, VOLUME, NOBODY, DEPLOYMENT, ALLOC: allocation.ID, EVAL: allocation.EvalID };
  }
}
