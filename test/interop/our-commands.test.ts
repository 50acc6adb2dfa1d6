// Every command of ours, on a Nomad with ACLs, mutual TLS, a region and a namespace of its own, and tasks on other agents.

import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Api } from '../../src/client/api/api.ts';
import { runCli } from '../support/cli.ts';
import { shellTask } from '../support/cluster.ts';
import { dashboardOn } from '../support/dashboard.ts';
import { serveCsi } from '../support/grpc-plugin.ts';
import { recordingProxy } from '../support/recording-proxy.ts';
import { inTerminal } from '../support/terminal.ts';
import { idlePlugin } from './support/idle-plugin.ts';
import { useNomad } from './support/nomad-cluster.ts';
import { COMMANDS, Operator } from './support/operator.ts';

/** These are about the local cluster, or ask no cluster. */
const LOCAL = [
  ...['destroy', 'down', 'env', 'fit', 'logs', 'status', 'up'].map((verb) => `cluster ${verb}`),
  ...['add', 'remove', 'start', 'stop'].map((verb) => `node ${verb}`),
  ...['job', 'node pool', 'var', 'volume'].map((noun) => `${noun} init`),
  ...['agent', 'completion', 'fmt', 'operator snapshot inspect', 'version'],
];

const nomad = useNomad({
  clients: 2,
  acl: true,
  tls: true,
  config: 'region = "north"\nserver { authoritative_region = "north" }',
});
const operator = new Operator(nomad, { NOMAD_NAMESPACE: 'team', NOMAD_REGION: 'north' });
const sees = operator.sees.bind(operator);
const { file } = operator;
const read = (path: string) => nomad.api.get(path, { namespace: 'team' });

/** For commands that do not depend on each other. */
const seesAll = (expectations: Record<string, RegExp | string>) =>
  Promise.all(Object.entries(expectations).map(([line, expected]) => sees(line, expected)));

const IDLE = 'echo hello; exec sleep 600';
const update = (more = '') => `update {\n health_check = "task_states"\n min_healthy_time = "10ms"\n ${more}\n}`;
const jobFile = (name: string, ofJob: string, ofGroup: string) =>
  file(`${name}.hcl`, `job "${name}" {\n${ofJob}\ngroup "app" {\n${ofGroup}\n}\n}`);

/** The check of `up` passes, since it probes the server. Nothing listens for that of `down`. */
const services = () => `
  network {
    port "http" {}
  }
  ${[
    ['up', `address = "127.0.0.1"\nport = "${new URL(nomad.address).port}"`],
    ['down', 'port = "http"'],
  ]
    .map(
      ([name, where]) => `service {
        name     = "${name}"
        provider = "nomad"
        ${where}
        check {
          name     = "${name}-check"
          type     = "tcp"
          interval = "1s"
          timeout  = "1s"
        }
      }`,
    )
    .join('\n')}`;

function webFile(script: string) {
  const action = 'action "greet" {\n command = "/bin/echo"\n args = ["greetings"]\n}';
  const task = shellTask('main', `trap : USR1; ${script}; while :; do sleep 600 & wait; done`, action);
  jobFile('web', update(), `scaling { max = 5 }\n${services()}\n${task}`);
}

test('namespaces, variables and the cluster itself', async () => {
  await sees('namespace apply team', 'Successfully applied namespace "team"');
  await sees('namespace apply spare', 'Successfully applied');
  await sees('var put app/db user=ann', /user/);
  await seesAll({
    'namespace list': /^team/m,
    'namespace status team': /Name += team/,
    'namespace inspect team': '"Name": "team"',
    'namespace delete spare': 'Successfully deleted',
    'var get -item user app/db': /^ann/,
    'var list': 'app/db',
    'var lock locks/one echo held': 'held',
    'server members': /server\.north +127\.0\.0\.1 +\d+ +alive +true/,
    'agent-info': /leader = true/,
    'operator api /v1/regions': '["north"]',
    'operator scheduler set-config -scheduler-algorithm spread': 'updated',
    doctor: nomad.address,
  });
  await seesAll({ 'var purge app/db': 'purged', 'operator scheduler get-config': /Algorithm += spread/ });
});

test('policies, roles and tokens', async () => {
  file('reader.hcl', 'namespace "team" { capabilities = ["list-jobs", "read-job"] }');
  await sees('acl policy apply reader reader.hcl', 'Successfully wrote "reader"');
  await sees('acl role create -name readers -policy reader', /Policies += reader/);
  const { AccessorID, SecretID } = JSON.parse(await sees('acl token create -name ci -policy reader -json', 'SecretID'));
  const asReader = { env: { NOMAD_TOKEN: SecretID } };
  await Promise.all([
    sees('acl bootstrap', /already/, { code: 1 }),
    sees('acl policy self', /^reader/m, asReader),
    sees('acl token self', /Name += ci/, asReader),
    sees('node status', /node.*read/s, { ...asReader, code: 1 }),
    seesAll({
      'acl policy list': /^reader/m,
      'acl policy info reader': 'list-jobs',
      'acl role list': 'readers',
      'acl role info readers': /Policies += reader/,
      'acl role update -description Look readers': /Description += Look/,
      'acl token list': AccessorID,
      'acl token info ci': AccessorID,
    }),
  ]);
  await sees('acl token update -role-name readers ci', 'readers');
  await seesAll({
    'acl token delete -yes ci': /deleted/,
    'acl role delete -yes readers': /deleted/,
    'acl policy delete reader': /deleted/,
  });
});

test('a service is planned, run and looked at', async () => {
  webFile('echo hello');
  await sees('job validate web.hcl', 'successful');
  await sees('job plan web.hcl', /web/, { code: 1 });
  await sees('job run web.hcl', /Job "web" is running.*down +http:\/\/127/s);
  const [{ ID, EvalID }] = await read('/v1/job/web/allocations');
  const [policy] = await read('/v1/scaling/policies');
  const statuses = async () =>
    Object.values(await read(`/v1/client/allocation/${ID}/checks`)).map(({ Status }) => Status);
  await expect.poll(async () => (await statuses()).sort()).toEqual(['failure', 'success']);
  await seesAll({
    'job status web': /Check "down-check" of service "down" is failing: .*refused.*running +unhealthy/s,
    'alloc status web': /^Health += unhealthy.*Deployment Health += healthy.*is failing/ms,
    'alloc status -stats web': /Memory Stats|resource use: the node has measured none/,
    'alloc checks web': /down-check.*failure.*up-check.*success/s,
    'service info down': /^web +127\S+ +critical/m,
    'service info up': /^web +127\S+ +passing/m,
    'service list': /down.*up/s,
    'status web': /ID += web/,
    'job plan web.hcl': 'Plan: no changes',
    'job allocs web': new RegExp(`^${ID.slice(0, 8)} .*running +unhealthy`, 'm'),
    'job inspect -hcl web': 'job "web"',
    'job deployments web': 'successful',
    'deployment list': /web +0 +successful/,
    'deployment status web': /Status += successful/,
    'eval list': 'job-register',
    [`eval status ${EvalID}`]: /Status += complete/,
    'scaling policy list': /Job:web/,
    [`scaling policy info ${policy.ID}`]: /Max += 5/,
  });
  // Completion gives up soon, which a busy machine can bring about.
  const completions = async () => (await runCli(['complete', 'nomadish job status w'], operator.options)).stdout;
  await expect.poll(completions).toMatch(/^web/m);
  operator.ran.add('complete');
});

test('the tasks of another agent are reached through the server', () =>
  seesAll({
    'alloc logs web': /^hello\n$/,
    'job logs web': /\| hello/,
    'logs web': /hello/,
    'alloc fs web alloc/logs': 'main.stdout.0',
    'alloc exec web /bin/echo inside': /^inside\n$/,
    'job action -job web greet': /^greetings\n$/,
    'alloc signal -s USR1 web': /USR1/,
  }));

test('names are found across all namespaces', () =>
  seesAll({
    'job status -namespace * web': /running +unhealthy/,
    'alloc status -namespace * web': /^Health += unhealthy/m,
    'job logs -namespace * web': 'hello',
    'job explain -namespace * web': '1 running of 1',
    'deployment status -namespace * web': 'successful',
    'service info -namespace * down': /^web +team .*critical/m,
    'service list -namespace *': /^down +team/m,
  }));

test('the dashboard shows present health, and logs', async () => {
  const terminal = await dashboardOn(operator, [], { columns: 170 });
  operator.ran.add('dashboard');
  await terminal.shows(/web\.app\[0].* running +unhealthy .* down-check: /);
  terminal.type('l');
  await terminal.shows('hello');
  terminal.type(':services\r');
  await terminal.shows(/down +web +critical +0\/1.*\n.*up +web +passing +1\/1/);
});

test('job explain and node drain -dry-run only read, here through a proxy with a login', async () => {
  const proxy = await recordingProxy(nomad, 'ann:se:cret');
  const [{ NodeName }] = await read('/v1/job/web/allocations');
  const env = { NOMAD_ADDR: `${proxy.address}/ignored/`, NOMAD_HTTP_AUTH: 'ann:se:cret' };
  jobFile('picky', 'constraint {\n attribute = "${meta.rack}"\n value = "r9"\n}', shellTask('main', IDLE));
  await Promise.all([
    sees('job explain web', /node1/, { env }),
    sees('job explain picky.hcl', /meta\.rack.*r9/, { env }),
    sees(`node drain -dry-run ${NodeName}`, /team\/web\.app\[0] +moves to node/, { env }),
    sees('job status', /401.*NOMAD_HTTP_AUTH/s, { env: { ...env, NOMAD_HTTP_AUTH: '' }, code: 1 }),
    sees('job status', /^web/m, { env: { NOMAD_ADDR: proxy.address.replace('//', '//ann:se%3Acret@') } }),
    sees(`cluster import ${join(nomad.folder, 'copy')}`, /2 nodes/, { env }),
  ]);
  await sees('cluster down', 'is down', { env: { NOMADISH_HOME: join(nomad.folder, 'copy'), NOMAD_ADDR: '' } });
  expect(proxy.requests).toContainEqual(expect.stringContaining('/v1/allocations'));
  expect(proxy.requests.filter((request) => !request.startsWith('GET /v1/'))).toEqual([]);
});

test('flags, the other TLS settings and contexts reach it too', async () => {
  const { NOMAD_CACERT, NOMAD_CLIENT_CERT, NOMAD_CLIENT_KEY } = nomad.env;
  const authorities = join(nomad.folder, 'authorities');
  mkdirSync(authorities);
  copyFileSync(NOMAD_CACERT, join(authorities, 'ca.pem'));
  const env = Object.fromEntries(
    Object.keys(operator.options.env).flatMap((name) => (/^NOMAD_/.test(name) ? [[name, '']] : [])),
  );
  const target = `-address ${nomad.address} -token ${nomad.token} -namespace team -region north`;
  const flags = `${target} -client-cert ${NOMAD_CLIENT_CERT} -client-key ${NOMAD_CLIENT_KEY}`;
  const byVariables = (env: Record<string, string>, expected: RegExp, code = 0) =>
    sees('job status', expected, { env, code });
  await Promise.all([
    sees(`alloc exec ${flags} -ca-cert ${NOMAD_CACERT} web /bin/echo inside`, /^inside\n$/, { env }),
    sees(`job status ${flags} -ca-path ${authorities} -tls-server-name server.global.nomad`, /^web/m, { env }),
    sees(`job status ${flags} -tls-skip-verify`, /^web/m, { env }),
    byVariables({ NOMAD_CACERT: '', NOMAD_CAPATH: authorities }, /^web/m),
    byVariables({ NOMAD_CACERT: '', NOMAD_SKIP_VERIFY: 'true' }, /^web/m),
    byVariables({ NOMAD_CACERT: '' }, /NOMAD_CACERT/, 1),
    byVariables({ NOMAD_TLS_SERVER_NAME: 'another.example' }, /NOMAD_TLS_SERVER_NAME/, 1),
    byVariables({ NOMAD_CLIENT_CERT: '', NOMAD_CLIENT_KEY: '' }, /NOMAD_CLIENT_CERT/, 1),
    byVariables({ NOMAD_REGION: 'south' }, /"south".*north/s, 1),
    sees('context add -from-env prod', 'Added', { env: { NOMAD_HTTP_AUTH: 'ann:secret' } }),
  ]);
  await sees('context use prod', 'prod', { env });
  const [shown] = await Promise.all([
    sees('context show -json', nomad.address, { env }),
    sees('context list', /prod.*team/, { env }),
    sees('job status', /^web/m, { env }),
  ]);
  expect(shown).not.toContain('secret');
  const terminal = await dashboardOn(operator, ['allocations'], { env, columns: 170 });
  await terminal.shows(/› web\.app\[0].*s shell/s);
  terminal.type('s');
  await terminal.shows('Shell in task "main"');
  terminal.type('exit $((${#NOMAD_NAMESPACE} + 1))\r');
  await terminal.shows('ended with exit code 5');
  terminal.type('r');
  await terminal.shows(/Restart team\/web\.app\[0] .* on prod \(https:/);
  terminal.type('y');
  await terminal.shows('Restarted team/web.app[0]');
  await sees('context use local', 'local', { env });
  await sees('context remove prod', 'prod', { env });
});

async function changeService() {
  webFile('echo again');
  expect(await sees('job plan web.hcl', /hello.* => .*again.*1 to replace/s, { code: 1 })).not.toContain('Scaling');
  await sees('job run web.hcl', 'Job "web" is running');
  await sees('job tag apply -name first -version 0 web', 'first');
  await sees('job history -p web', /again.*first/s);
  await sees('job tag unset -name first web', 'first');
  await sees('job revert -yes web 0', 'Job "web" is running');
  await sees('alloc restart web', 'Restarted');
  // Nomad hears of a restart later, and the allocation is pending meanwhile.
  const runsAgain = ({ ClientStatus, TaskStates }) =>
    ClientStatus === 'running' && Object.values(TaskStates).every(({ Restarts }) => Restarts > 0);
  await expect.poll(async () => (await read('/v1/job/web/allocations')).some(runsAgain)).toBe(true);
  await sees('job restart -yes web', /estarted/);
  await sees('service delete down web.app[0]', /deleted/);
  await sees('alloc stop -yes web', /web\.app\[0]/);
  await sees('job scale web 2', 'Job "web" is running');
  await sees('job scaling-events web', /^app +2 +1/m);
  await sees('job eval web', /web/);
}

async function steerCanaries() {
  const submit = async (word: string) => {
    jobFile('trial', update('canary = 1'), shellTask('main', `: ${word}; ${IDLE}`));
    await sees('job run -detach trial.hcl', /Evaluation ID/);
    await expect
      .poll(() => read('/v1/job/trial/deployment'))
      .toMatchObject({ JobVersion: version++, TaskGroups: { app: { HealthyAllocs: 1 } } });
  };
  let version = 0;
  await submit('first');
  await expect.poll(() => read('/v1/job/trial/deployment')).toMatchObject({ Status: 'successful' });
  await submit('second');
  await sees('deployment pause trial', /paused/);
  await sees('deployment resume -detach trial', /resumed/);
  await sees('deployment promote trial', 'Job "trial" is running');
  await submit('third');
  await sees('job promote -yes trial', 'Job "trial" is running');
  await submit('fourth');
  await sees('deployment fail trial', /failed/);
  await sees('job stop -yes trial', 'Stopped job "trial"');
  await sees('job start -detach -yes trial', /Evaluation ID/);
  await sees('job stop -purge -yes trial', 'trial');
}

async function runOtherKinds() {
  const once = 'restart { attempts = 0 }\nreschedule { attempts = 0 }';
  jobFile('report', 'type = "batch"', `${once}\n${shellTask('main', 'echo result; exit 3')}`);
  await sees('job run -wait report.hcl', /^result$/m, { code: 3 });
  jobFile(
    'greet',
    'type = "batch"\nparameterized { meta_required = ["who"] }',
    shellTask('main', 'echo hi $NOMAD_META_who'),
  );
  await sees('job run greet.hcl', /greet/);
  await sees('job dispatch -wait -meta who=ann greet', /^hi ann$/m);
  jobFile('yearly', 'type = "batch"\nperiodic { crons = ["@yearly"] }', shellTask('main', 'echo launched'));
  await sees('job run yearly.hcl', /yearly/);
  await sees('job periodic force -wait yearly', /^launched$/m);
  jobFile('agent', `type = "system"\n${update()}`, shellTask('main', IDLE));
  await sees('job run agent.hcl', /successful: 2 of 2 healthy.*Job "agent" is running/s);
}

test(
  'jobs of every kind are run and changed',
  () => Promise.all([changeService(), steerCanaries(), runOtherKinds()]),
  120_000,
);

async function keepHostVolumes() {
  const capability = 'capability {\n access_mode = "single-node-writer"\n attachment_mode = "file-system"\n}';
  const [{ ID }] = await read('/v1/nodes');
  file('found.hcl', `type = "host"\nname = "found"\nnode_id = "${ID}"\nhost_path = "${nomad.folder}"\n${capability}`);
  await sees('volume register found.hcl', /found/);
  await sees('volume create -name data', /data/);
  await sees('volume status data', /State += ready/);
  const sticky = 'volume "data" {\n type = "host"\n source = "data"\n sticky = true\n}';
  jobFile('db', update(), `${sticky}\n${shellTask('main', IDLE)}`);
  await sees('job run db.hcl', 'Job "db" is running');
  await sees('volume claim list', /db .*data/);
  const [claim] = await read('/v1/volumes/claims');
  await sees(`volume claim delete -yes ${claim.ID}`, /deleted/);
  await sees('job stop -yes db', 'Stopped');
  await sees('volume delete -yes data', /deleted/);
}

async function keepCsiVolumes() {
  const socket = join(nomad.folder, 'csi.sock');
  await serveCsi(socket, idlePlugin);
  const link = `ln -s ${socket} $(echo $CSI_ENDPOINT | cut -d: -f2); ${IDLE}`;
  jobFile('plugin', update(), shellTask('main', link, 'csi_plugin {\n id = "idle"\n type = "monolith"\n}'));
  await sees('job run -detach plugin.hcl', /Evaluation ID/);
  await expect
    .poll(() => nomad.api.get('/v1/plugins', { type: 'csi' }))
    .toMatchObject([{ ControllersHealthy: 1, NodesHealthy: 1 }]);
  const capability = 'capability {\n access_mode = "single-node-writer"\n attachment_mode = "file-system"\n}';
  for (const id of ['made', 'known'])
    file(
      `${id}.hcl`,
      `type = "csi"\nid = "${id}"\nname = "${id}"\nplugin_id = "idle"\n${id === 'known' ? 'external_id = "x"' : ''}\n${capability}`,
    );
  await seesAll({
    'plugin status idle': /Nodes Healthy += 1/,
    'volume create made.hcl': 'Created external volume made',
    'volume register known.hcl': /known/,
  });
  const [{ NodeName }] = await read('/v1/job/plugin/allocations');
  await sees('volume status made', /Schedulable += true/);
  await sees(`volume detach made ${NodeName}`, /Nomad did not detach.*its own CLI/s, { code: 1 });
  await seesAll({ 'volume delete -yes made': /deleted/, 'volume deregister -yes known': /deregistered/ });
  await sees('job stop -yes plugin', 'Stopped');
}

test('volumes', () => Promise.all([keepHostVolumes(), keepCsiVolumes()]));

test('nodes, pools and housekeeping', async () => {
  file('pool.hcl', 'node_pool "edge" { description = "Far away" }');
  await seesAll({ 'node pool apply pool.hcl': /edge/, 'node meta apply -node-id node2 rack=r2': /^$/ });
  await seesAll({
    'node status': /node1.*ready/,
    'node status -stats node2': /Name += node2.*Host Resource Utilization/s,
    'node meta read -node-id node2': /rack += r2/,
    'node pool list': /edge +Far away/,
    'node pool info edge': 'Far away',
    'node pool jobs default': /^web/m,
    'node pool nodes default': 'node2',
  });
  await seesAll({ 'node pool delete edge': /deleted/, 'node eligibility -disable node2': 'ineligible' });
  await sees('node drain -enable -force -yes node2', /complete/i);

  const monitor = inTerminal(['monitor', '-log-level', 'DEBUG', '-node-id', 'node2'], operator.options);
  operator.ran.add('monitor');
  const ofNode2 = { ...nomad.api.endpoint.options, port: nomad.agents.get('node2').settings.ports.http };
  const node2 = new Api({ ...nomad.api.endpoint, options: ofNode2 });
  await expect.poll(async () => (await node2.get('/v1/agent/health')) && monitor.text).toMatch('path=/v1/agent/health');

  await sees('operator scheduler set-config -pause-eval-broker=true', 'updated');
  const [{ ID }] = await read('/v1/job/report/evaluations');
  await sees(`eval delete -yes ${ID}`, 'Deleted 1 evaluation');
  await sees('operator scheduler set-config -pause-eval-broker=false', 'updated');
  await seesAll({ 'system reconcile summaries': 'Reconciled', 'system gc': 'has begun' });
});

test('a snapshot is saved and restored', async () => {
  await sees('operator snapshot save before.snap', 'before.snap');
  await nomad.api.put('/v1/namespace', { Name: 'later' });
  await sees('operator snapshot restore -yes before.snap', /restored/i);
  await expect.poll(() => nomad.api.get('/v1/namespaces', { prefix: 'later' })).toEqual([]);
});

test('every command was run above, or is listed as local', () => {
  expect(COMMANDS.filter((command) => !operator.ran.has(command) && !LOCAL.includes(command))).toEqual([]);
  expect(LOCAL.filter((command) => !COMMANDS.includes(command))).toEqual([]);
});
