// A plugin has no record. It is what the nodes say of it and what the jobs ask for, so it can never be out of date.

import { sortBy, sumBy } from '../../base/collections.ts';
import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import type { Job } from '../../jobspec/types.ts';
import { type Allocation, groupOf, hasEnded } from '../../model/allocations/allocation.ts';
import { launchesJobs } from '../../model/jobs/launch.ts';
import { isAbsent, type Node } from '../../model/nodes/node.ts';
import { jobKey, keyOfJob } from '../../model/record.ts';
import { type CsiController, CsiError } from '../../model/volumes/csi-calls.ts';
import {
  type CsiControllerInfo,
  type CsiInfo,
  type CsiPlugin,
  hasPlugins,
  type PluginBlock,
  type PluginRole,
  pluginBlocksOf,
  pluginOn,
  pluginsIn,
  rolesOf,
} from '../../model/volumes/csi-plugin.ts';
import type { State } from '../../state/tables.ts';
import { withJob } from '../allocations/allocations.ts';
import { found } from '../lookups.ts';
import type { Server } from '../server.ts';

const ROLES: readonly PluginRole[] = ['controller', 'node'];

/** In order of id. */
export function csiPlugins(state: State): CsiPlugin[] {
  const [nodes, jobs] = [state.nodes.find(), pluginJobs(state)];
  const ids = new Set([
    ...nodes.flatMap((node) => ROLES.flatMap((role) => Object.keys(pluginsIn(node, role)))),
    ...jobs.flatMap(blocksIn).map(({ ID }) => ID),
  ]);
  return [...ids].sort().flatMap((id) => derive(state, id, nodes, jobs) ?? []);
}

/** Undefined if no job asks for it and no node runs it. */
export const findCsiPlugin = (state: State, pluginId: string): CsiPlugin | undefined =>
  derive(state, pluginId, state.nodes.find(), pluginJobs(state));

export const csiPluginById = (state: State, pluginId: string): CsiPlugin =>
  found('plugin', findCsiPlugin(state, pluginId));

/** Newest first. One that has failed stays until it is replaced, since it tells why the plugin is away. */
export function allocationsOfPlugin(state: State, { ID }: CsiPlugin): Allocation[] {
  const failed = pluginJobs(state)
    .flatMap((job) => state.allocations.find({ job: jobKey(keyOfJob(job)), wanted: true, ended: true }))
    .filter(({ NextAllocation }) => !NextAllocation);
  const own = [...state.allocations.find({ ended: false }), ...failed]
    .map((stored) => withJob(state, stored))
    .filter((each) => pluginBlocksOf(groupOf(each)).some((block) => block.ID === ID));
  return sortBy(own, ({ CreateIndex }) => -CreateIndex);
}

export interface ChosenController {
  readonly controller: CsiController;
  readonly info: CsiControllerInfo;
}

/**
 * Throws a `CsiError` that may pass if none is healthy. Ask anew for each call.
 * It is the one that has been healthy for longest, so a newcomer never takes over: many plugins cannot bear two
 * controllers at work on one volume.
 */
export function controllerOf(server: Server, pluginId: string): ChosenController {
  const plugin = findCsiPlugin(server.state, pluginId);
  const instances = sortBy(Object.entries(plugin?.Controllers ?? {}), ([, { UpdateTime }]) => UpdateTime);
  for (const [nodeId, { Healthy, ControllerInfo }] of instances) {
    const controller = Healthy ? server.options.nodeAccess(nodeId)?.csiController(pluginId) : undefined;
    if (controller && ControllerInfo) return { controller, info: ControllerInfo };
  }
  const reason = instances.find(([, { Healthy }]) => !Healthy)?.[1].HealthDescription;
  const trouble = plugin ? `has no healthy controller${reason ? ` (${reason})` : ''}` : 'is not running';
  throw new CsiError(`CSI plugin "${pluginId}" ${trouble}`, { code: 'UNAVAILABLE', mayPass: true });
}

const pluginJobs = (state: State): Job[] =>
  state.jobs.find({ dead: false }).filter((job) => !job.Stop && !launchesJobs(job) && hasPlugins(job));

const blocksIn = ({ TaskGroups }: Job): PluginBlock[] => TaskGroups.flatMap(pluginBlocksOf);

function derive(state: State, ID: string, nodes: readonly Node[], allJobs: readonly Job[]): CsiPlugin | undefined {
  const jobs = allJobs.filter((job) => blocksIn(job).some((block) => block.ID === ID));
  const instancesAs = (role: PluginRole): [Node, CsiInfo][] =>
    nodes.flatMap((node): [Node, CsiInfo][] => {
      const info = believed(state, node, pluginOn(node, role, ID));
      return info ? [[node, info]] : [];
    });
  const [controllers, onNodes] = [instancesAs('controller'), instancesAs('node')];
  const instances = [...controllers, ...onNodes];
  const sources = [...jobs, ...instances.map(([node]) => node)];
  if (sources.length === 0) return undefined;
  const infos = instances.map(([, info]) => info);
  const named = infos.find(({ Healthy }) => Healthy) ?? infos.find(({ Provider }) => Provider);
  return {
    ID,
    Provider: named?.Provider ?? '',
    Version: named?.ProviderVersion ?? '',
    ControllerRequired: needsController(
      infos,
      jobs.flatMap(blocksIn).filter((block) => block.ID === ID),
    ),
    Controllers: Object.fromEntries(controllers.map(([node, info]) => [node.ID, info])),
    Nodes: Object.fromEntries(onNodes.map(([node, info]) => [node.ID, info])),
    ControllersHealthy: controllers.filter(([, { Healthy }]) => Healthy).length,
    ControllersExpected: expected(state, jobs, ID, 'controller'),
    NodesHealthy: onNodes.filter(([, { Healthy }]) => Healthy).length,
    NodesExpected: expected(state, jobs, ID, 'node'),
    CreateIndex: Math.min(...(jobs.length > 0 ? jobs : sources).map(({ CreateIndex }) => CreateIndex)),
    ModifyIndex: Math.max(...sources.map(({ ModifyIndex }) => ModifyIndex)),
  };
}

/** A controller that is away is still needed, and until a monolith has answered, its job is believed. */
const needsController = (infos: readonly CsiInfo[], blocks: readonly PluginBlock[]): boolean =>
  infos.some(({ RequiresControllerPlugin }) => RequiresControllerPlugin) ||
  blocks.some(({ Type }) => Type === 'controller' || (Type === 'monolith' && !infos.some(({ Provider }) => Provider)));

/** A node that is absent cannot take back what it last said. */
function believed(state: State, node: Node, info: CsiInfo | undefined): CsiInfo | undefined {
  if (!info || !isAbsent(node)) return info;
  const allocation = state.allocations.get(info.AllocID);
  if (!allocation || hasEnded(allocation)) return undefined;
  return { ...info, Healthy: false, HealthDescription: `node ${node.Name} is ${node.Status}` };
}

/** A job that runs on every node has no count, so it is expected wherever it has been placed. */
function expected(state: State, jobs: readonly Job[], pluginId: string, role: PluginRole): number {
  const counts = jobs.flatMap((job) =>
    job.TaskGroups.filter((group) =>
      pluginBlocksOf(group).some((block) => block.ID === pluginId && rolesOf(block).includes(role)),
    ).map(({ Name, Count }) => {
      if (!runsOnEveryNode(job)) return Count;
      const placed = state.allocations.find({ job: jobKey(keyOfJob(job)), wanted: true });
      return new Set(placed.filter(({ TaskGroup }) => TaskGroup === Name).map(({ NodeID }) => NodeID)).size;
    }),
  );
  return sumBy(counts, (count) => count);
}
