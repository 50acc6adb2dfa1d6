// What a job asks of a node without saying so: a group that registers a service needs a node that can register it.

import type { Constraint, Service, Task, TaskGroup } from './types.ts';

export const semver = (attribute: string, version: string): Constraint => ({
  LTarget: `\${attr.${attribute}}`,
  RTarget: `>= ${version}`,
  Operand: 'semver',
});

export const BRIDGE_PLUGINS = ['bridge', 'firewall', 'host-local', 'loopback', 'portmap'];

const servicesOf = (group: TaskGroup): Service[] => [group, ...group.Tasks].flatMap(({ Services }) => Services ?? []);

const distinct = (values: readonly string[]): string[] => [...new Set(values)].sort();

const clusterAttribute = (product: string, cluster: string): string =>
  cluster === 'default' ? `${product}.version` : `${product}.${cluster}.version`;

const needsVault = (group: TaskGroup): Constraint[] =>
  distinct(group.Tasks.flatMap(({ Vault }) => Vault?.Cluster ?? [])).map((cluster) =>
    semver(clusterAttribute('vault', cluster), '0.6.1'),
  );

const needsSecretProviders = (tasks: readonly Task[]): Constraint[] =>
  distinct(tasks.flatMap(({ Secrets }) => Secrets ?? []).map(({ Provider }) => Provider)).map((provider) => ({
    LTarget: `\${attr.plugins.secrets.${provider}.version}`,
    RTarget: '',
    Operand: 'is_set',
  }));

const needsNuma = (group: TaskGroup): Constraint[] =>
  group.Tasks.some(({ Resources }) => Resources.NUMA && Resources.NUMA.Affinity !== 'none')
    ? [semver('nomad.version', '1.6.3-dev'), { LTarget: '${attr.kernel.name}', RTarget: 'linux', Operand: '=' }]
    : [];

const signalsOf = (task: Task): string[] => [
  ...(task.KillSignal ? [task.KillSignal] : []),
  ...[task.Vault, ...(task.Templates ?? [])].flatMap((each) =>
    each?.ChangeMode === 'signal' ? each.ChangeSignal : [],
  ),
];

function needsSignals(group: TaskGroup): Constraint[] {
  const signals = distinct(group.Tasks.flatMap(signalsOf));
  return signals.length > 0
    ? [{ LTarget: '${attr.os.signals}', RTarget: signals.join(','), Operand: 'set_contains' }]
    : [];
}

function needsNomadServices(group: TaskGroup): Constraint[] {
  const services = servicesOf(group).filter(({ Provider }) => Provider === 'nomad');
  if (services.length === 0) return [];
  const discovery = { LTarget: '${attr.nomad.service_discovery}', RTarget: 'true', Operand: '=' };
  return services.some(({ Checks }) => Checks) ? [discovery, semver('nomad.version', '1.4.0')] : [discovery];
}

const needsConsul = ({ Services }: TaskGroup | Task): Constraint[] =>
  distinct((Services ?? []).flatMap(({ Provider, Cluster }) => (Provider === 'consul' ? Cluster : []))).map((cluster) =>
    semver(clusterAttribute('consul', cluster), '1.8.0'),
  );

const needsBridge = (group: TaskGroup): Constraint[] =>
  group.Networks?.some(({ Mode }) => Mode === 'bridge')
    ? BRIDGE_PLUGINS.map((plugin) => semver(`plugins.cni.version.${plugin}`, '0.4.0'))
    : [];

const needsTransparentProxy = (group: TaskGroup): Constraint[] =>
  group.Services?.some(({ Connect }) => Connect?.SidecarService?.Proxy?.TransparentProxy)
    ? [semver('plugins.cni.version.consul-cni', '1.4.2'), semver('nomad.version', '1.8.0-dev')]
    : [];

const needsSchedule = (group: TaskGroup): Constraint[] =>
  group.Tasks.some(({ Schedule }) => Schedule?.Cron) ? [semver('nomad.version', '1.8.0-dev')] : [];

const needsPartition = ({ Consul }: TaskGroup | Task): Constraint[] =>
  Consul?.Partition ? [{ LTarget: '${attr.consul.partition}', RTarget: Consul.Partition, Operand: '=' }] : [];

const needsIdentities = (group: TaskGroup): Constraint[] =>
  group.Tasks.some(({ Identities }) => Identities) || servicesOf(group).some(({ Identity }) => Identity)
    ? [semver('nomad.version', '1.7.0-a')]
    : [];

const same = (a: Constraint, b: Constraint): boolean =>
  a.LTarget === b.LTarget && a.Operand === b.Operand && a.RTarget === b.RTarget;

/** Whoever constrains the version of Consul, Vault or a CNI plugin is taken to know best. */
const makesNeedless = (given: Constraint, implied: Constraint): boolean =>
  /^\$\{attr\.((consul|vault)\..*version|plugins\.cni\.)/.test(implied.LTarget)
    ? given.LTarget === implied.LTarget
    : same(given, implied);

function constrained<Of extends TaskGroup | Task>(subject: Of, implied: readonly Constraint[]): Of {
  const all = [...(subject.Constraints ?? [])];
  for (const constraint of implied) if (!all.some((each) => makesNeedless(each, constraint))) all.push(constraint);
  return { ...subject, Constraints: all.length > 0 ? all : null };
}

export function withImpliedConstraints(groups: readonly TaskGroup[]): TaskGroup[] {
  // Nomad asks every group for the secret providers of the whole job.
  const secretProviders = needsSecretProviders(groups.flatMap(({ Tasks }) => Tasks));
  // In the order in which Nomad adds them.
  const needs = [
    needsPartition,
    needsVault,
    () => secretProviders,
    needsNuma,
    needsSignals,
    needsNomadServices,
    needsConsul,
    needsBridge,
    needsTransparentProxy,
    needsSchedule,
    needsIdentities,
  ];
  return groups.map((group) => ({
    ...constrained(
      group,
      needs.flatMap((need) => need(group)),
    ),
    Tasks: group.Tasks.map((task) => constrained(task, [...needsPartition(task), ...needsConsul(task)])),
  }));
}
