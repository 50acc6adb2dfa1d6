import chalk from 'chalk';
import { expect, test } from 'vitest';
import { formatAllocationStatus } from '../../src/render/allocations/allocation-status.ts';
import { formatNodeStatus } from '../../src/render/nodes/node-status.ts';
import { formatPlacementFailures } from '../../src/render/scheduling/placement.ts';
import { formatInstances } from '../../src/render/services.ts';
import { claiming } from '../support/fake-storage.ts';
import { buildJob } from '../support/jobs.ts';
import { buildNode } from '../support/nodes.ts';

chalk.level = 0;

const view = { now: 0, logsCommand: (task) => `logs ${task}` };

const allocation = (more = {}) => ({
  ID: 'a',
  EvalID: 'e',
  NodeID: 'n',
  NodeName: 'node1',
  Name: 'web.app[0]',
  JobID: 'web',
  TaskGroup: 'app',
  Job: buildJob('web', { ports: { http: 0, admin: 9000 } }),
  ClientStatus: 'pending',
  DesiredStatus: 'run',
  CreateTime: 0,
  ModifyTime: 0,
  AllocatedResources: {
    Tasks: { main: { Cpu: { CpuShares: 100 }, Memory: { MemoryMB: 256, MemoryMaxMB: 0 } } },
    TaskLifecycles: {},
    Shared: {
      DiskMB: 300,
      Ports: [
        { Label: 'http', HostIP: '::1', Value: 20_001, To: 80 },
        { Label: 'admin', HostIP: '127.0.0.1', Value: 9000, To: -1 },
      ],
    },
  },
  ...more,
});

test('an allocation that its node has not taken up yet still shows what it holds', () => {
  const text = formatAllocationStatus({ allocation: allocation() }, view);
  expect(text).toContain('*http   yes      [::1]:20001 -> 80\n*admin  no       127.0.0.1:9000\n');
  expect(text).toMatch(/Task "main" is "pending"\nTask Resources:\n.*\n100 MHz {2}256 MiB {2}300 MiB$/);
});

test('a failure names the fault and not the last event, and no control character gets through', () => {
  const Events = [
    { Type: 'Driver Failure', Time: 1, DisplayMessage: 'no\x1b[2Jimage' },
    { Type: 'Not Restarting', Time: 2, DisplayMessage: 'Error was unrecoverable' },
  ];
  const failed = allocation({ TaskStates: { main: { State: 'dead', Failed: true, Restarts: 0, Events } } });
  const text = formatAllocationStatus({ allocation: failed, usage: { failure: 'no path to node' } }, view);
  expect(text).not.toContain('\x1b');
  expect(text.split('\n').slice(-4)).toEqual([
    'Could not read the resource use: no path to node',
    '',
    'Task "main" failed: no [2Jimage',
    'See its logs with: logs main',
  ]);
});

test('a node counts only allocations that have not ended, and says why a driver is unhealthy', () => {
  const node = buildNode('node1', {
    Drivers: { docker: { Detected: true, Healthy: false, HealthDescription: 'It hangs' } },
    DrainStrategy: { Deadline: -1, IgnoreSystemJobs: true },
  });
  const text = formatNodeStatus({ node, allocations: [allocation(), allocation({ ClientStatus: 'failed' })] }, view);
  expect(text).toMatch(/^Drain += true; force drain; ignoring system jobs$/m);
  expect(text).toMatch(/^docker +unhealthy +It hangs$/m);
  expect(text).toMatch(/^100\/10000 MHz +256 MiB\/9.8 GiB +300 MiB\/98 GiB +1$/m);
});

test('a node names the CSI volumes of the allocations that run, once each', () => {
  const using = (volumes, ClientStatus) => allocation({ Job: buildJob('web', claiming(volumes)), ClientStatus });
  const allocations = [
    using({ logs: {}, db: { PerAlloc: true } }, 'running'),
    using({ logs: {} }, 'running'),
    using({ old: {} }, 'complete'),
    using({ awaited: {} }, 'pending'),
  ];
  const node = buildNode('node1');
  expect(formatNodeStatus({ node, allocations }, view)).toMatch(/^CSI Volumes += db\[0],logs$/m);
  expect(formatNodeStatus({ node, allocations: [] }, view)).not.toContain('CSI Volumes');
});

test('a node says what its drivers cannot enforce', () => {
  const exec = { Detected: true, Healthy: true, Attributes: { 'driver.exec.unenforced': 'memory limits' } };
  const text = formatNodeStatus({ node: buildNode('node1', { Drivers: { exec } }), allocations: [] }, view);
  expect(text).toMatch(/^Driver Limits\nDriver +Cannot Provide\nexec +memory limits$/m);
});

test('a service without a port or tags', () => {
  const instance = { JobID: 'web', Address: 'example.test', Port: 0, Tags: null, NodeID: 'n', AllocID: 'a' };
  expect(formatInstances([instance])).toMatch(/^web +example\.test +\[] +n +a$/m);
});

test('placement failures, by group', () => {
  const text = formatPlacementFailures({
    g: { NodesEvaluated: 2, NodesExhausted: 2, DimensionExhausted: { memory: 2 }, CoalescedFailures: 2 },
    c: { NodesEvaluated: 2, ConstraintFiltered: { '${node.class} = x': 2 }, CoalescedFailures: 0 },
  });
  expect(text.split('\n')).toEqual([
    'Task Group "c" (failed to place 1 allocation):',
    '  * Constraint "${node.class} = x": 2 nodes excluded by filter',
    '',
    'Task Group "g" (failed to place 3 allocations):',
    '  * Resources exhausted on 2 nodes',
    '  * Dimension "memory" exhausted on 2 nodes',
  ]);
});

test('a failed allocation says when it will be replaced', () => {
  const followUp = { value: { Status: 'pending', WaitUntil: '1970-01-01T00:00:25Z' } };
  const text = formatAllocationStatus({ allocation: allocation({ ClientStatus: 'failed' }), followUp }, view);
  expect(text).toMatch(/^Reschedule Eligibility = 25s from now$/m);
});
