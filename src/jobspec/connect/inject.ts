// What a `connect` block adds to its group: a proxy's task, and ports. Adding them a second time changes nothing.

import { createHash } from 'node:crypto';
import type { Connect, Job, Service, TaskGroup } from '../types.ts';
import { crowdingOf } from '../validation/size.ts';
import { withExposedChecks } from './expose.ts';
import { withProxyDefaults } from './gateway.ts';
import { customised, defaultProxyTask } from './proxy-task.ts';
import { isProxyOf, proxyNameFor, roleOf, taskKindFor } from './roles.ts';
import { sidecarPortLabel } from './sidecar.ts';

/** What one service makes of itself and of its group. */
type Injected = readonly [service: Service, group: TaskGroup];

export function withConnect(given: TaskGroup, job: Job): TaskGroup {
  const network = given.Networks?.[0];
  // A crowded group is refused later, and would take long here.
  if (!network || !given.Services || crowdingOf(given)) return given;
  const interpolate = interpolator(given, job);
  let group = given;
  const services = given.Services.map((service) => {
    if (!service.Connect || !roleOf(service.Connect)) return service;
    const [injected, grown] = inject({ ...service, Name: interpolate(service.Name) }, service.Connect, group);
    group = grown;
    return injected;
  });
  const exposed = services.map((service) => withExposedChecks(service, network));
  return {
    ...exposed.flatMap(({ labels }) => labels).reduce(withPort, group),
    Services: exposed.map(({ service }) => service),
  };
}

function inject(service: Service, connect: Connect, group: TaskGroup): Injected {
  if (connect.SidecarService) {
    return [service, withPort(withProxy(group, service), sidecarPortLabel(service))];
  }
  const network = group.Networks?.[0];
  if (connect.Native || !connect.Gateway || !network) return withNativeTask(service, group);
  const gateway = { ...service, Connect: { ...connect, Gateway: withProxyDefaults(connect.Gateway, network) } };
  const [role, name, grown] = [roleOf(connect), proxyNameFor(service), withProxy(group, service)];
  if (role === 'mesh') return [gateway, withPort(grown, `${name}-lan`)];
  if (role === 'terminating' && !service.PortLabel) return [{ ...gateway, PortLabel: name }, withPort(grown, name)];
  return [gateway, grown];
}

function withNativeTask(service: Service, group: TaskGroup): Injected {
  const TaskName = service.TaskName || (group.Tasks.length === 1 && group.Tasks[0]?.Name) || '';
  const Tasks = group.Tasks.map((task) => (task.Name === TaskName ? { ...task, Kind: taskKindFor(service) } : task));
  return [
    { ...service, TaskName },
    { ...group, Tasks },
  ];
}

function withProxy(group: TaskGroup, service: Service): TaskGroup {
  const custom = service.Connect?.SidecarTask ?? null;
  if (group.Tasks.some((task) => isProxyOf(service, task))) {
    return { ...group, Tasks: group.Tasks.map((task) => (isProxyOf(service, task) ? customised(task, custom) : task)) };
  }
  const task = defaultProxyTask(service, group);
  const isTaken = roleOf(service.Connect) === 'proxy' && group.Tasks.some(({ Name }) => Name === task.Name);
  const Name = isTaken ? `${task.Name}-${createHash('sha1').update(task.Kind).digest('hex').slice(0, 6)}` : task.Name;
  return { ...group, Tasks: [...group.Tasks, customised({ ...task, Name }, custom)] };
}

function withPort(group: TaskGroup, Label: string): TaskGroup {
  const [network, ...others] = group.Networks ?? [];
  if (!network || network.DynamicPorts?.some((port) => port.Label === Label)) return group;
  const port = { Label, Value: 0, To: -1, HostNetwork: 'default', IgnoreCollision: false };
  return { ...group, Networks: [{ ...network, DynamicPorts: [...(network.DynamicPorts ?? []), port] }, ...others] };
}

/** The proxy is named after its service, so that name is filled in now, with what is known before placement. */
function interpolator(group: TaskGroup, job: Job): (name: string) => string {
  const meta = Object.entries({ ...job.Meta, ...group.Meta });
  const known = new Map([
    ...meta.flatMap(([key, value]) => [key.toUpperCase(), key].map((each) => [`NOMAD_META_${each}`, value] as const)),
    ['NOMAD_JOB_ID', job.ID],
    ['NOMAD_JOB_NAME', job.Name],
    ['NOMAD_GROUP_NAME', group.Name],
    ['NOMAD_REGION', job.Region],
    ['NOMAD_ALLOC_INDEX', '0'],
  ]);
  return (name) => name.replace(/\$\{([\w.-]+)\}/g, (whole, key) => known.get(key) ?? whole);
}
