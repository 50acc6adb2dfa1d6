// The CSI volumes of a simulation: a folder, and those of a plugin that is slow, fails, and falls ill.

import { SECOND } from '../../src/base/time.ts';
import { type Allocation, allocationIndex, groupOf } from '../../src/model/allocations/allocation.ts';
import { CsiError } from '../../src/model/volumes/csi-calls.ts';
import { putNode } from '../../src/server/nodes/nodes.ts';
import { FakeStorage } from '../support/fake-storage.ts';
import { drawTraits, MOST_IN_A_GROUP, NODES } from './workloads.ts';
import type { World } from './world.ts';

/** The one volume that an allocation uses, if any. All are written to. */
export function useOf(allocation: Allocation) {
  const { Source, PerAlloc, AccessMode } = groupOf(allocation).Volumes?.data ?? {};
  const volume = PerAlloc ? `${Source}[${allocationIndex(allocation)}]` : Source;
  return Source && { volume, isSole: AccessMode === 'single-node-writer' };
}

export class SimulatedStorage {
  /** Each as `db on a`. */
  readonly attached = new Set<string>();
  /** The ids of the nodes whose plugin is unhealthy. */
  readonly ailing = new Set<string>();
  #world: World;

  constructor(world: World) {
    this.#world = world;
    const attachment = ({ ExternalID, ExternalNodeID }) => `${ExternalID} on ${ExternalNodeID}`;
    const controller = {
      publish: (call, signal) => this.#answer(signal, () => this.attached.add(attachment(call))).then(() => ({})),
      unpublish: (call, signal) => this.#answer(signal, () => this.attached.delete(attachment(call))),
    };
    world.rig.access = (nodeId) => ({
      csiController: () => controller,
      releaseVolumes: (id) =>
        this.#answer(undefined, () => {
          if (this.ailing.has(nodeId) || world.nodes.get(nodeId).active.some(({ ID }) => ID === id)) throw busy();
        }),
    });
    world.rig.killKeptTasks = async (nodeId, id) => world.nodes.get(nodeId).kill(id);
  }

  async install() {
    const registrar = Object.assign(new FakeStorage(), { rig: this.#world.rig });
    await registrar.addVolume('folder');
    await registrar.addVolume('db', {});
    for (let index = 0; index < MOST_IN_A_GROUP; index++) await registrar.addVolume(`own[${index}]`, {});
    await this.report();
    const modest = { release: '1', where: 'anywhere', port: 'none', cores: 0, memoryMb: 100, groups: 1 } as const;
    this.#world.submit('logs', { ...drawTraits(this.#world.dice, true), ...modest, volume: 'plugin' });
  }

  /** Every node that is in touch says how its plugin is. Each has a controller too. */
  report() {
    const { server, rig } = this.#world;
    return server.write('NodeRegistration', (tx) => {
      for (const ID of Object.keys(NODES).filter((id) => rig.nodes.has(id) && tx.nodes.get(id))) {
        const info = { Healthy: !this.ailing.has(ID), HealthDescription: '', RequiresControllerPlugin: true };
        putNode(tx, {
          ...tx.nodes.get(ID),
          CSINodePlugins: { disks: { ...info, NodeInfo: { ID, MaxVolumes: MOST_IN_A_GROUP + 1 } } },
          CSIControllerPlugins: { disks: { ...info, ControllerInfo: { SupportsAttachDetach: true } } },
        });
      }
    });
  }

  /** A call may fail before or after it has taken effect. One whose agent has died takes none. */
  async #answer(signal: AbortSignal | undefined, effect: () => unknown) {
    const { clock, dice, isCalm } = this.#world;
    const fate = isCalm ? 'works' : dice.pick(['works', 'works', 'works', 'slow', 'fails', 'answer is lost']);
    if (fate === 'slow') await new Promise((resolve) => clock.at(clock.now() + 6 * SECOND, resolve));
    if (fate === 'fails' || signal?.aborted) throw busy();
    effect();
    if (fate === 'answer is lost') throw busy();
  }
}

const busy = () => new CsiError('the plugin is busy', { code: 'UNAVAILABLE', mayPass: true });
