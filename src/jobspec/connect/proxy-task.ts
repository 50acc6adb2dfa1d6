// The task that runs a service's sidecar or gateway.

import { SECOND } from '../../base/time.ts';
import { withDefaults } from '../defaults.ts';
import { semver } from '../implied-constraints.ts';
import { isEmpty } from '../kinds.ts';
import { task as taskBlock } from '../schema/task.ts';
import type { Connect, Service, Task, TaskGroup } from '../types.ts';
import { proxyNameFor, roleOf, taskKindFor } from './roles.ts';

const ENVOY_ARGUMENTS = [
  '-c',
  '${NOMAD_SECRETS_DIR}/envoy_bootstrap.json',
  '-l',
  '${meta.connect.log_level}',
  '--concurrency',
  '${meta.connect.proxy_concurrency}',
  '--disable-hot-restart',
];

function driverFor({ Tasks }: TaskGroup): string {
  const drivers = Tasks.map(({ Driver }) => Driver);
  return drivers.includes('podman') && !drivers.includes('docker') ? 'podman' : 'docker';
}

export function defaultProxyTask(service: Service, group: TaskGroup): Task {
  const isSidecar = roleOf(service.Connect) === 'proxy';
  const tls = service.Connect?.Gateway?.Ingress?.TLS;
  const tunesTls = tls && (tls.TLSMinVersion || tls.TLSMaxVersion || tls.CipherSuites);
  const blank = withDefaults(taskBlock, {});
  return {
    ...blank,
    Name: proxyNameFor(service),
    Kind: taskKindFor(service),
    Driver: driverFor(group),
    Config: {
      image: isSidecar ? '${meta.connect.sidecar_image}' : '${meta.connect.gateway_image}',
      args: ENVOY_ARGUMENTS,
      ...(!isSidecar && group.Networks?.[0]?.Mode === 'host' && { network_mode: 'host' }),
    },
    Lifecycle: isSidecar ? { Hook: 'prestart', Sidecar: true } : null,
    Constraints: [
      semver('consul.version', '1.8.0'),
      { LTarget: '${attr.consul.grpc}', RTarget: '0', Operand: '>' },
      ...(tunesTls ? [semver('consul.version', '1.11.2')] : []),
    ],
    Resources: { ...blank.Resources, CPU: 250, MemoryMB: 128 },
    LogConfig: { ...blank.LogConfig, MaxFiles: 2, MaxFileSizeMB: 2 },
    RestartPolicy: group.RestartPolicy,
    ShutdownDelay: 5 * SECOND,
  };
}

const withoutBlanks = <Of extends object>(settings: Of): Partial<Of> =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => !isEmpty(value))) as Partial<Of>;

/** Lays a `sidecar_task` over the proxy's task. The block has defaults of its own, so even an empty one tells. */
export function customised(task: Task, custom: Connect['SidecarTask']): Task {
  if (!custom) return task;
  const { Config, Env, Meta, Resources, LogConfig, ShutdownDelay, ...rest } = custom;
  const merged = <Of extends object>(base: Of | null, over: Of | null): Of | null =>
    over ? { ...base, ...over } : base;
  const changesDriver = custom.Driver !== '' && custom.Driver !== task.Driver;
  return {
    ...task,
    ...withoutBlanks(rest),
    Config: changesDriver ? Config : merged(task.Config, Config),
    Env: merged(task.Env, Env),
    Meta: merged(task.Meta, Meta),
    Resources: { ...task.Resources, ...withoutBlanks(Resources) },
    LogConfig: { ...task.LogConfig, ...withoutBlanks({ ...LogConfig, Disabled: false }) },
    ShutdownDelay,
  };
}
