import type { Job } from '../../../src/jobspec/types.ts';
import { OWN_ADDRESS, withSupplies, wouldBeNode } from '../../../src/model/nodes/site.ts';
import { asSiteAdditions, type Fit } from '../../../src/model/scheduling/fit.ts';
import { csiVolumeKey, FOLDER_PLUGIN } from '../../../src/model/volumes/csi-volume.ts';
import { fitJobs } from '../../../src/scheduler/fit/fit.ts';
import { schedule } from '../../../src/scheduler/schedule.ts';
import { buildNode } from '../../support/nodes.ts';
import { World } from '../world.ts';

const plainNode = (name: string) => {
  const node = buildNode(name, { cpuMhz: 1000, memoryMb: 4000, cores: [0, 1] });
  const Attributes = { ...node.Attributes, [OWN_ADDRESS]: '127.0.0.1', 'unique.hostname': 'laptop' };
  return { ...node, Attributes: { ...Attributes, 'nomadish.version': '1' } };
};

/** A local cluster of one node, which takes what `fit` proposes and runs jobs with the real scheduler. */
export class TestSite {
  world = new World([plainNode('node1')]);
  namespaces = [];
  /** By id. Any other CSI volume of the site is a folder. */
  pluginVolumes = {};
  site;

  constructor({ HasAddressPerNode = true } = {}) {
    this.site = {
      ...asSiteAdditions([]),
      Regions: ['global'],
      Namespaces: ['default'],
      NodePools: ['all', 'default'],
      Nodes: [{ ID: 'node1', Name: 'node1' }],
      VolumesFolder: '/volumes',
      Machine: { CPU: 1000, Cores: 2, MemoryMB: 4000, DiskMB: 100_000 },
      FreshNode: plainNode(''),
      HasAddressPerNode,
    };
  }

  #volumes = {
    dynamic: () => undefined,
    claims: [],
    csi: {
      volume: (key) =>
        this.site.CSIVolumes.map(csiVolumeKey).includes(csiVolumeKey(key))
          ? (this.pluginVolumes[key.ID] ?? { PluginID: FOLDER_PLUGIN })
          : undefined,
      claims: () => [],
    },
  };

  propose(...jobs: Job[]): Fit {
    const { world, site, namespaces } = this;
    const standings = [...world.versions.keys()].map((id) => world.view(id));
    const cluster = {
      nodes: [...world.nodes.values()],
      jobs: standings,
      bystanders: [],
      volumes: this.#volumes,
      unjudged: [],
    };
    return fitJobs(jobs, { site, cluster, namespaces, now: world.now });
  }

  fit(...jobs: Job[]): Fit {
    const fit = this.propose(...jobs);
    const { Nodes, ...names } = asSiteAdditions(fit.Additions);
    for (const [kind, added] of Object.entries(names)) this.site[kind].push(...added);
    for (const choices of Nodes) {
      const position = this.site.Nodes.length;
      const local = { ...choices, ID: choices.ID ?? `id-${position}` };
      this.site.Nodes.push(local);
      // Far from the addresses that the next proposal will try.
      this.world.changeNode(wouldBeNode(this.site, local, 10_000 + position));
    }
    for (const node of this.world.nodes.values()) this.world.changeNode(withSupplies(node, this.site));
    this.site.FreshNode = withSupplies(this.site.FreshNode, this.site);
    this.world.settle();
    return fit;
  }

  /** As `job plan` would say. */
  places(job: Job): boolean {
    const { Regions, Namespaces, NodePools } = this.site;
    const view = { ...this.world.view(job.ID), job, volumes: this.#volumes };
    return (
      Regions.includes(job.Region) &&
      Namespaces.includes(job.Namespace) &&
      NodePools.includes(job.NodePool) &&
      Object.keys(schedule(view, this.world.occasion()).failures).length === 0
    );
  }

  run(job: Job) {
    this.world.register(job);
    this.world.settle();
    this.world.obey();
  }
}
