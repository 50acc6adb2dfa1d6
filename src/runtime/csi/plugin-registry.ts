import type { CsiInfo, CsiInfos, NodePlugins, PluginRole } from '../../model/volumes/csi-plugin.ts';
import { Conditions, whenAborted } from '../waiting.ts';
import type { PluginConnection } from './rpc/connection.ts';

/** One folder, as the host and as a plugin see it. What the plugin mounts in it appears on the host. */
export interface StagingFolder {
  readonly hostPath: string;
  readonly pluginPath: string;
}

/** One plugin task in one role. */
export interface LivePlugin {
  readonly info: CsiInfo;
  readonly connection: PluginConnection;
  /** Its `hostPath` is the same for every allocation of the plugin on this node, but its `pluginPath` need not be. */
  readonly staging: StagingFolder;
}

export interface PluginInstance extends LivePlugin {
  readonly role: PluginRole;
  /** The `CreateIndex` of its allocation. */
  readonly age: number;
}

/** The plugins that run on one node. During an update there may be two of one id: the newest healthy one serves. */
export class PluginRegistry {
  readonly #byTask = new Map<string, readonly PluginInstance[]>();
  readonly #conditions = new Conditions();
  readonly #listeners = new Set<() => void>();

  /** Replaces all that is known of one task. */
  set(taskKey: string, instances: readonly PluginInstance[]): void {
    if (instances.length > 0) this.#byTask.set(taskKey, instances);
    else if (!this.#byTask.delete(taskKey)) return;
    this.#conditions.lookAgain();
    for (const listener of this.#listeners) listener();
  }

  /** Ask anew for each call, since a plugin can be replaced at any time. */
  healthy(role: PluginRole, pluginId: string): LivePlugin | undefined {
    const serving = this.#serving(role).get(pluginId);
    return serving?.info.Healthy ? serving : undefined;
  }

  /** Rejects if `signal` aborts first. */
  async whenHealthy(role: PluginRole, pluginId: string, signal: AbortSignal): Promise<LivePlugin> {
    for (;;) {
      signal.throwIfAborted();
      const plugin = this.healthy(role, pluginId);
      if (plugin) return plugin;
      const over = new AbortController();
      const hasCome = this.#conditions.until(() => this.healthy(role, pluginId) !== undefined, over.signal);
      await Promise.race([hasCome, whenAborted(signal, over.signal)]);
      over.abort();
    }
  }

  /** Calls back when a plugin comes, goes or changes its health. Returns a way to stop. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  get fingerprint(): NodePlugins {
    const infosOf = (role: PluginRole): CsiInfos =>
      Object.fromEntries([...this.#serving(role)].map(([id, { info }]) => [id, info]));
    return { CSIControllerPlugins: infosOf('controller'), CSINodePlugins: infosOf('node') };
  }

  #serving(role: PluginRole): Map<string, PluginInstance> {
    const worstFirst = [...this.#byTask.values()]
      .flat()
      .filter((instance) => instance.role === role)
      .sort((a, b) => Number(a.info.Healthy) - Number(b.info.Healthy) || a.age - b.age);
    return new Map(worstFirst.map((instance) => [instance.info.PluginID, instance]));
  }
}
