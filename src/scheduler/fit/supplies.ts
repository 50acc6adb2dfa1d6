// What a job asks for by name.

import type { Job, TaskGroup } from '../../jobspec/types.ts';
import type { Node } from '../../model/nodes/node.ts';
import { keyOfJob } from '../../model/record.ts';
import type { Supply } from '../../model/scheduling/fit.ts';
import { csiVolumeKey, FOLDER_PLUGIN } from '../../model/volumes/csi-volume.ts';
import { sourceFor, volumeNamed } from '../../model/volumes/host-volume.ts';
import { resolveTarget } from '../placement/constraints.ts';
import type { Demand } from '../placement/demand.ts';
import { addressesOf } from '../placement/ports.ts';
import type { Proposal, Wanted } from './proposal.ts';

const wanted = (job: Job, supply: Supply, Reason: string): Wanted => ({ supply, need: { ...keyOfJob(job), Reason } });

/** Those that the site lacks, and without which the job is refused. */
export function missingNames(job: Job, { site, cluster }: Proposal): Wanted[] {
  const names = [
    ['region', job.Region, ['global', ...site.Regions]],
    ['namespace', job.Namespace, site.Namespaces],
    ['node pool', job.NodePool, site.NodePools],
  ] as const;
  const volumes = new Set(site.CSIVolumes.map(csiVolumeKey));
  const isKnown = ({ supply }: Wanted): boolean => volumes.has(csiVolumeKey({ ...job, ID: supply.Name }));
  const isOfPlugin = ({ supply }: Wanted): boolean => {
    const volume = cluster.volumes?.csi.volume({ Namespace: job.Namespace, ID: supply.Name });
    return volume !== undefined && volume.PluginID !== FOLDER_PLUGIN;
  };
  // A folder among a plugin's `per_alloc` volumes would quietly keep one allocation's data off the storage.
  const blocks = job.TaskGroups.flatMap((group) => volumesByBlock(job, group, 'csi'));
  const folders = blocks.filter((ofBlock) => !ofBlock.some(isOfPlugin)).flat();
  return [
    ...names.flatMap(([Kind, Name, known]) => (known.includes(Name) ? [] : wanted(job, { Kind, Name }, `its ${Kind}`))),
    ...folders.filter((each) => !isKnown(each)),
  ];
}

/** Those of every allocation, or of the one with this index. */
function volumesByBlock(job: Job, group: TaskGroup, type: 'host' | 'csi', index?: number): Wanted[][] {
  const indexes = index === undefined ? [...Array(group.Count).keys()] : [index];
  return Object.entries(group.Volumes ?? {})
    .filter(([, { Type }]) => Type === type)
    .map(([label, block]) =>
      (block.PerAlloc ? indexes : [0])
        .map((each) => sourceFor(block, each))
        .map((Name) =>
          wanted(
            job,
            type === 'csi' ? { Kind: 'CSI volume', Name, Namespace: job.Namespace } : { Kind: 'host volume', Name },
            `volume "${label}"`,
          ),
        ),
    );
}

const hostVolumesOf = (job: Job, group: TaskGroup, index?: number): Wanted[] =>
  volumesByBlock(job, group, 'host', index).flat();

const networksOn = ({ job, ports }: Demand, node: Node): Wanted[] =>
  ports.flatMap(({ port }) => {
    const Name = resolveTarget(port.HostNetwork, node);
    return Name ? wanted(job, { Kind: 'host network', Name }, `port "${port.Label}"`) : [];
  });

/** The host networks and volumes that the group's allocations would use on a node. */
export const usedOn = (demand: Demand, node: Node): Wanted[] => [
  ...networksOn(demand, node),
  ...hostVolumesOf(demand.job, demand.group),
];

/** What a node lacks for one allocation. The volumes of later ones that no node has come along, to save a round each. */
export function lackingOn(demand: Demand, index: number, node: Node, { nodes }: Proposal): Wanted[] {
  const { job, group } = demand;
  const aliases = addressesOf(node).map(({ Alias }) => Alias);
  return [
    ...networksOn(demand, node).filter(({ supply }) => !aliases.includes(supply.Name)),
    ...hostVolumesOf(job, group, index).filter(({ supply }) => !volumeNamed(node, supply.Name)),
    ...hostVolumesOf(job, group).filter(({ supply }) => !nodes.some((each) => volumeNamed(each, supply.Name))),
  ];
}
