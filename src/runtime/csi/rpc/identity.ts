import { badAnswer, type Caller } from './caller.ts';
import { knownNames, type PluginCapability } from './messages.ts';

export interface IdentityService {
  info(signal: AbortSignal): Promise<{ readonly name: string; readonly version: string }>;
  capabilities(signal: AbortSignal): Promise<ReadonlySet<PluginCapability>>;
  /** Whether it is ready, and not still starting. It is asked once, and one that is unhealthy or away rejects. */
  probe(signal: AbortSignal): Promise<boolean>;
}

export const identityService = (caller: Caller): IdentityService => ({
  async info(signal) {
    const { name, vendorVersion } = await caller.call('GetPluginInfo', {}, signal);
    if (!name) throw badAnswer('GetPluginInfo', 'has no name');
    return { name, version: vendorVersion };
  },

  async capabilities(signal) {
    const { capabilities } = await caller.call('GetPluginCapabilities', {}, signal);
    return knownNames(capabilities.map(({ service }) => service));
  },

  probe: async (signal) => (await caller.call('Probe', {}, signal)).ready?.value ?? true,
});
