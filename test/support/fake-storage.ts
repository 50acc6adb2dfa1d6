import { expect, onTestFinished } from 'vitest';
import { CsiError } from '../../src/model/volumes/csi-calls.ts';
import { CSI_ACCESS_MODES } from '../../src/model/volumes/csi-volume.ts';
import { ensureFolderVolume } from '../../src/server/csi/volumes.ts';
import { Store } from '../../src/state/store.ts';
import type { JobOptions } from './jobs.ts';
import { type ServerRig, serverRig } from './server-rig.ts';

export const volumeKey = (ID: string) => ({ Namespace: 'default', ID });

export const failure = (code: string, mayPass: boolean) => () =>
  Promise.reject(new CsiError(`the plugin said ${code}`, { code, mayPass }));

export const never = () => new Promise<void>(() => {});

/** Options for a job whose group claims these volumes. Each block is given by its source. */
export function claiming(blocks: Record<string, object>, options: JobOptions = {}): JobOptions {
  const defaults = { Type: 'csi', AccessMode: 'single-node-writer', AttachmentMode: 'file-system' };
  const Volumes = Object.entries(blocks).map(([Name, block]) => [Name, { Name, Source: Name, ...defaults, ...block }]);
  return { ...options, group: { ...options.group, Volumes: Object.fromEntries(Volumes) } };
}

/** The plugin `disks`, whose controller notes what it is asked, on the nodes of a rig. */
export class FakeStorage {
  rig: ServerRig;
  /** Each as `publish db a`: those of the controller, and `release` and `kill` on a node. */
  calls: string[] = [];
  attached = new Set<string>();
  /** By call: what it does before it takes effect, such as to fail or to hang. */
  trouble = new Map<string, () => Promise<unknown>>();
  published = [];
  faults: string[] = [];
  /** If set, the agent dies after each write to a claim, and before it hears the first answer to each call. */
  killsAgent = false;
  #isAgentDead = false;
  #unanswered = new Set<string>();
  #underWay = new Map<string, AbortSignal>();

  controller = {
    publish: (call, signal) =>
      this.#asController('publish', call, signal, (attachment) => {
        const isRecorded = this.claims().some(({ ExternalNodeID }) => ExternalNodeID === call.ExternalNodeID);
        if (!isRecorded) this.faults.push(`${attachment} was published before its claim was stored`);
        const isElsewhere = [...this.attached].some((each) => each.startsWith(call.ExternalID) && each !== attachment);
        if (isElsewhere && call.Usage.AccessMode.startsWith('single')) this.faults.push(`${attachment} is a second`);
        this.published.push(call);
        this.attached.add(attachment);
        return { device: attachment };
      }),
    unpublish: (call, signal) => this.#asController('unpublish', call, signal, (each) => this.attached.delete(each)),
  };

  claims = () => this.rig.state.csiClaims.find({}, { by: ['create_index'] });
  /** Each as `db on a: granted`. */
  stages = () => this.claims().map(({ VolumeID, NodeName, Stage }) => `${VolumeID} on ${NodeName}: ${Stage}`);

  /** Without `fields`, it is a folder. */
  addVolume(id: string, fields?: object) {
    const RequestedCapabilities = CSI_ACCESS_MODES.map((AccessMode) => ({ AccessMode, AttachmentMode: 'file-system' }));
    const written = this.rig.server.write('SettingChanged', (tx) => {
      ensureFolderVolume(tx, volumeKey(id));
      const folder = tx.csiVolumes.get(`default/${id}`);
      if (fields) tx.csiVolumes.put({ ...folder, PluginID: 'disks', ExternalID: id, RequestedCapabilities, ...fields });
    });
    return this.rig.settled(written);
  }

  /** Each node runs the node plugin, and `nodeId` the controller too. */
  setPlugins(nodeId: string, Healthy = true, ControllerInfo: object = {}) {
    const info = {
      PluginID: 'disks',
      Healthy: true,
      HealthDescription: '',
      AllocID: '',
      RequiresControllerPlugin: true,
    };
    const abilities = { SupportsAttachDetach: true, SupportsReadOnlyAttach: true, ...ControllerInfo };
    const written = this.rig.server.write('NodeRegistration', (tx) => {
      for (const node of tx.nodes.find()) {
        tx.nodes.put({
          ...node,
          CSINodePlugins: { disks: { ...info, NodeInfo: { ID: node.ID, MaxVolumes: 100, AccessibleTopology: null } } },
          CSIControllerPlugins: node.ID === nodeId ? { disks: { ...info, Healthy, ControllerInfo: abilities } } : null,
        });
      }
    });
    return this.rig.settled(written);
  }

  /** Starts new agents for as long as they die, and gives how many it took. */
  async outlive(action: Promise<unknown>) {
    await this.rig.settled(action);
    let restarts = 0;
    for (; this.#isAgentDead; restarts++) {
      this.#isAgentDead = false;
      await this.rig.restart();
    }
    return restarts;
  }

  killAgent() {
    if (!this.killsAgent) return;
    this.#isAgentDead = true;
    this.rig.server.stopLoops();
  }

  async take(call: string, effect: () => unknown = () => {}) {
    this.calls.push(call);
    await this.trouble.get(call)?.();
    const result = effect();
    if (!this.killsAgent || this.#unanswered.delete(call)) return result;
    this.#unanswered.add(call);
    this.killAgent();
    return never();
  }

  async #asController(verb: string, { ExternalID, ExternalNodeID }, signal: AbortSignal, effect) {
    const attachment = `${ExternalID} ${ExternalNodeID}`;
    if (this.#underWay.get(ExternalID)?.aborted === false) this.faults.push(`${verb} ${attachment} overlaps another`);
    this.#underWay.set(ExternalID, signal);
    return this.take(`${verb} ${attachment}`, () => effect(attachment)).finally(() =>
      this.#underWay.delete(ExternalID),
    );
  }
}

/** Nodes `a` and `b` for work, `c` with the controller, and the volume `db`. Fails the test if the order is broken. */
export async function storageRig() {
  const storage = new FakeStorage();
  const store = (database) => {
    const opened = new Store(database);
    opened.subscribe((changes) => changes.touches(opened.state.csiClaims) && storage.killAgent());
    return opened;
  };
  const rig = await serverRig({ a: {}, b: {}, c: { Drivers: {} } }, { store });
  storage.rig = rig;
  rig.access = (node) => ({
    csiController: () => storage.controller,
    releaseVolumes: (_allocation, [volume]) => storage.take(`release ${volume} ${node}`),
  });
  rig.killKeptTasks = (node) => storage.take(`kill ${node}`);
  onTestFinished(() => expect(storage.faults).toEqual([]));
  await storage.setPlugins('c');
  await storage.addVolume('db', {});
  return { rig, storage };
}
