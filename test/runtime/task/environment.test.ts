import { expect, test } from 'vitest';
import { taskEnvironment } from '../../../src/runtime/task/environment.ts';
import { interpolateConfig } from '../../../src/runtime/task/interpolate.ts';
import { allocationOf, NODE, shell } from '../support/allocations.ts';

const node = {
  ...NODE,
  Datacenter: 'dc1',
  NodeClass: '',
  NodePool: 'default',
  Meta: { rack: 'r1' },
  Attributes: { 'kernel.name': 'linux' },
};

function environmentOf(task: object, parts = {}) {
  const allocation = { ...allocationOf([shell('true', task)], parts), ID: 'abcdef12-0000' };
  const folders = { shared: '/alloc', local: '/local', secrets: '/secrets' };
  return taskEnvironment({
    allocation,
    node,
    task: allocation.Job.TaskGroups[0].Tasks[0],
    folders,
    inherited: { HOME: '/home/me' },
  });
}

test("a task gets Nomad's variables", () => {
  const ports = [{ Label: 'my-http', HostIP: '10.0.0.1', Value: 26_426, To: 80 }];
  const parts = {
    ports,
    job: { Meta: { 'a-b': 'job', who: '${node.unique.name}' } },
    group: { Meta: { 'a-b': 'group' } },
  };
  expect(environmentOf({}, parts).environment).toEqual({
    HOME: '/home/me',
    NOMAD_ALLOC_ID: 'abcdef12-0000',
    NOMAD_SHORT_ALLOC_ID: 'abcdef12',
    NOMAD_ALLOC_NAME: 'web.app[3]',
    NOMAD_ALLOC_INDEX: '3',
    NOMAD_JOB_ID: 'web',
    NOMAD_JOB_NAME: 'web',
    NOMAD_GROUP_NAME: 'app',
    NOMAD_TASK_NAME: 'main',
    NOMAD_NAMESPACE: 'default',
    NOMAD_REGION: 'global',
    NOMAD_DC: 'dc1',
    NOMAD_ALLOC_DIR: '/alloc',
    NOMAD_TASK_DIR: '/local',
    NOMAD_SECRETS_DIR: '/secrets',
    NOMAD_CPU_LIMIT: '100',
    NOMAD_MEMORY_LIMIT: '300',
    NOMAD_META_a_b: 'group',
    NOMAD_META_A_B: 'group',
    NOMAD_META_who: 'node-1',
    NOMAD_META_WHO: 'node-1',
    NOMAD_IP_my_http: '10.0.0.1',
    NOMAD_PORT_my_http: '80',
    NOMAD_ADDR_my_http: '10.0.0.1:26426',
    NOMAD_HOST_PORT_my_http: '26426',
    'NOMAD_HOST_IP_my-http': '10.0.0.1',
    'NOMAD_HOST_ADDR_my-http': '10.0.0.1:26426',
    'NOMAD_ALLOC_PORT_my-http': '80',
  });
});

test('`env` may use the node, NOMAD_* and what is inherited; its own keys and unknown names stay as written', () => {
  const Env = {
    A: '${attr.kernel.name} ${meta.rack} ${HOME} ${NOMAD_META_a-b} ${B} ${meta.nope} ${constructor}',
    B: 'b',
  };
  const { environment } = environmentOf({ Env, Meta: { 'a-b': 'x' } });
  expect(environment.A).toBe('linux r1 /home/me x ${B} ${meta.nope} ${constructor}');
});

test('`config` may use `env` too, at any depth, and each value is read once', () => {
  const { variables } = environmentOf({ Env: { A: '${nope}', 'x.y': 'z' } });
  const config = {
    args: ['${A}', '$${A}', '$A', '${env["x.y"]}', '${attr["kernel.name"]}'],
    labels: [{ dc: '${node.datacenter}' }],
    n: 1,
  };
  expect(interpolateConfig(config, variables)).toEqual({
    args: ['${nope}', '${A}', '$A', 'z', 'linux'],
    labels: [{ dc: 'dc1' }],
    n: 1,
  });
});

test("a task knows its own deprecated ports by label, and another task's by task and label", () => {
  const allocation = allocationOf([shell('true'), shell('true', { Name: 'b-c' })]);
  for (const [name, Value] of Object.entries({ main: 28_037, 'b-c': 20_781 })) {
    allocation.AllocatedResources.Tasks[name].Networks = [{ IP: '10.0.0.1', DynamicPorts: [{ Label: 'http', Value }] }];
  }
  const [task] = allocation.Job.TaskGroups[0].Tasks;
  const { environment } = taskEnvironment({ allocation, node, task, folders: {}, inherited: {} });
  expect(Object.fromEntries(Object.entries(environment).filter(([name]) => name.endsWith('_http')))).toEqual({
    NOMAD_ADDR_http: '10.0.0.1:28037',
    NOMAD_HOST_PORT_http: '28037',
    NOMAD_IP_http: '10.0.0.1',
    NOMAD_IPv4_http: '10.0.0.1',
    NOMAD_PORT_http: '28037',
    NOMAD_ADDR_b_c_http: '10.0.0.1:20781',
    NOMAD_IP_b_c_http: '10.0.0.1',
    NOMAD_PORT_b_c_http: '20781',
  });
});
