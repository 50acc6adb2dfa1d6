import { expect, test } from 'vitest';
import type { MachineSurvey } from '../../../src/model/cluster/checkup.ts';
import { driverFindings, machineFindings } from '../../../src/render/cluster/machine-findings.ts';

const healthy = { state: 'healthy', description: 'Healthy', attributes: { version: '1' } } as const;
const absent = { state: 'undetected', description: 'Absent' } as const;
const refused = { state: 'unhealthy', description: 'Refused', attributes: { version: '17' } } as const;

const COMPLETE: MachineSurvey = {
  platform: 'linux',
  isRoot: true,
  drivers: { raw_exec: healthy, exec: healthy, java: healthy, docker: healthy, podman: healthy },
  dockerHost: 'unix:///engine',
  isEngineClosedToUser: false,
  cgroups: { version: 2, memory: '/own', cpu: '/own', obstacle: '' },
  obstacleToBridge: undefined,
  obstacleToDns: undefined,
  artifactPrograms: { git: true, hg: true },
  disk: { Available: 2 ** 30, UsedPercent: 50, thresholdPercent: 95 },
};

function lacksOf({ drivers, ...changes }, getsOwnScope = false) {
  const survey = { ...COMPLETE, ...changes, drivers: { ...COMPLETE.drivers, ...drivers } };
  const all = [...driverFindings(survey), ...machineFindings(survey, getsOwnScope)];
  return Object.fromEntries(all.filter(({ Status }) => Status !== 'ok').map(({ Name, Remedy }) => [Name, Remedy]));
}

const SHARED = { version: 2, obstacle: 'shared' };

test.each([
  ['nothing', {}, {}],
  ['bubblewrap', { drivers: { exec: absent } }, { exec: 'bubblewrap' }],
  [
    'user namespaces',
    { isRoot: false, drivers: { exec: refused, java: refused } },
    { exec: 'Allow user namespaces', java: 'exec driver', user: 'as root' },
  ],
  ['Linux', { platform: 'darwin', drivers: { exec: absent } }, { exec: 'Linux', limits: 'Linux' }],
  [
    "the right to the engine's socket",
    { isEngineClosedToUser: true, drivers: { docker: absent } },
    { docker: 'usermod', bridge: 'docker driver', dns: 'docker driver' },
  ],
  ['a cgroup', { isRoot: false, cgroups: SHARED }, { limits: 'enable-linger', user: 'as root' }],
  ['the bridge', { obstacleToDns: 'the engine is Podman' }, { dns: 'Docker Engine' }],
  ['hg', { artifactPrograms: { git: true, hg: false } }, { artifacts: 'Install mercurial.' }],
  ['space', { disk: { ...COMPLETE.disk, UsedPercent: 96 } }, { disk: 'Free some space' }],
])('a machine that lacks %s is told how to get it', (_, changes, remedies) => {
  const wanted = Object.entries(remedies).map(([name, words]) => [name, expect.stringContaining(words)]);
  expect(lacksOf(changes)).toEqual(Object.fromEntries(wanted));
});

test("the shell's cgroup does not count where the agent gets one of its own", () => {
  expect(lacksOf({ cgroups: SHARED }, true)).toEqual({});
});
