import { expect, test } from 'vitest';
import { hostAccessIn } from '../../src/acl/host-access.ts';
import { buildJob, writtenJob } from '../support/jobs.ts';
import { guardedApi, inNamespace } from './guarded-api.ts';

const docker = (config) => ({ Driver: 'docker', Config: { image: 'app', ...config } });
const podman = (config) => ({ Driver: 'podman', Config: { image: 'app', ...config } });
const exec = (config, more = {}) => ({ Driver: 'exec', Config: { command: 'app', ...config }, ...more });
const filledIn = (name: string) => `\${${name}}`;

test.each([
  ['driver "raw_exec"', {}],
  ['user "root"', exec({}, { User: 'root' })],
  ['pid_mode', exec({ pid_mode: 'host' })],
  ['cap_add', exec({ cap_add: ['sys_admin'] })],
  ['an artifact from git or hg', exec({}, { Artifacts: [{ GetterSource: 'git@example.com:private/repo' }] })],
  ['privileged', docker({ privileged: true })],
  ['privileged', podman({ privileged: 'true' })],
  ['volumes', docker({ volumes: ['/etc:/host'] })],
  ['volumes', docker({ volumes: ['local/../../..:/host'] })],
  ['volumes', docker({ volumes: [`${filledIn('NOMAD_META_path')}:/host`] })],
  ['mount', docker({ mount: [{ type: 'bind', source: '/', target: '/host' }] })],
  ['mounts', docker({ mounts: [{ type: 'volume', source: 'the-owners', target: '/data' }] })],
  ['network_mode', docker({ network_mode: 'host' })],
  ['ipc_mode', docker({ ipc_mode: 'host' })],
  ['cap_add', docker({ cap_add: ['ALL'] })],
  ['devices', docker({ devices: [{ host_path: '/dev/sda' }] })],
  ['security_opt', docker({ security_opt: ['seccomp=unconfined'] })],
  ['load', docker({ load: '/root/image.tar' })],
  ['image', podman({ image: 'oci-archive:/root/image.tar' })],
  ['not_yet_known', docker({ not_yet_known: 1 })],
])('%s reaches the host: %j', (cause, task) => {
  expect(hostAccessIn(buildJob('web', { task }).TaskGroups)).toBe(`${cause} in task "main"`);
});

test.each([
  exec({ args: [filledIn('NOMAD_PORT_http')] }, { Artifacts: [{ GetterSource: 'https://example.com/app.zip' }] }),
  docker({ ports: ['http'], privileged: false, cap_add: ['NET_BIND_SERVICE'], network_mode: 'bridge' }),
  docker({ volumes: ['local/app.conf:/etc/app.conf:ro', '../alloc/data:/data'] }),
  { ...docker({ mount: [{ type: 'tmpfs', target: '/tmp' }] }), User: 'root' },
  podman({ image: `docker.io/app:${filledIn('NOMAD_META_tag')}` }),
])('this stays within its isolation: %j', (task) => {
  expect(hostAccessIn(buildJob('web', { task }).TaskGroups)).toBeUndefined();
});

/** Tries each way to start what reaches the host, with every right in the namespace. Gives those that are refused. */
async function refusedWays(options) {
  const { rig, holder } = await guardedApi(options);
  await rig.run('once-raw');
  await rig.run('once-raw', { task: exec({}) });
  await rig.run('raw', { type: 'batch' });
  await rig.run('dispatched', { type: 'batch', job: { ParameterizedJob: {} } });
  await rig.run('periodic', { type: 'batch', job: { Periodic: { Specs: ['@daily'], SpecType: 'cron' } } });
  const rules = 'namespace "default" { capabilities = ["alloc-node-exec", "host-volume-register"] }';
  const client = await holder(inNamespace('default', 'write') + rules);
  const Job = writtenJob('new');
  const ways = [
    ['PUT jobs', { Job }],
    ['PUT job/new', { Job }],
    ['PUT job/new/plan', { Job }],
    ['PUT job/once-raw/stable', { JobVersion: 0, Stable: true }],
    ['PUT job/once-raw/revert', { JobVersion: 0 }],
    [`GET client/allocation/${rig.allocations('raw')[0].ID}/exec?task=main`],
    [`GET job/raw/action?task=main&allocID=${rig.allocations('raw')[0].ID}`],
    ['PUT job/raw/scale', { Target: { Group: 'app' }, Count: 2 }],
    ['PUT job/dispatched/dispatch'],
    ['PUT job/periodic/periodic/force'],
    ['PUT volume/host/register', { Volume: { Name: 'all', HostPath: '/' } }],
  ];
  const refusals = [];
  for (const [signature, body] of ways) {
    const { status, text } = await client.call(signature, body);
    if (status === 403) refusals.push(text);
  }
  await client.json('PUT jobs', { Job: writtenJob('confined', { task: exec({}) }) });
  expect(rig.job('confined').NomadTokenID).toBe(client.AccessorID);
  return { ways, refusals };
}

test('only a management token may start what reaches the host, by any route', async () => {
  const { ways, refusals } = await refusedWays({});
  expect(refusals).toEqual(ways.map(() => expect.stringMatching(/a management token, since .* the owner's rights/)));
});

test('unless the configuration shares that', async () => {
  expect((await refusedWays({ sharesHostAccess: true })).refusals).toEqual([]);
});

test('to revert to a version needs the right to mount its volumes', async () => {
  const { rig, holder } = await guardedApi();
  await rig.run('web', {
    task: exec({}),
    group: { Volumes: { data: { Name: 'data', Type: 'host', Source: 'data' } } },
  });
  await rig.run('web', { task: exec({}) });
  const revert = async (policy: string) => {
    const client = await holder(`${inNamespace('default', 'write')}host_volume "data" { policy = "${policy}" }`);
    return client.call('PUT job/web/revert', { JobVersion: 0 });
  };
  expect((await revert('read')).text).toContain('"mount-readwrite" on host volume "data"');
  expect((await revert('write')).status).toBe(200);
});
