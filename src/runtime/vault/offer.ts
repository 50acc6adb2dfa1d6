import type { StringMap } from '../../model/record.ts';
import { callVault } from './client.ts';
import type { VaultSettings } from './settings.ts';

/** The Vault whose key-value engines the built-in one imitates. */
const BUILT_IN_VERSION = '1.21.0+builtin';
/** What a `vault` block asks of a node. A task that is placed can say why Vault is away; one that is not cannot. */
const LEAST_VERSION = '0.6.1';
const PATIENCE_MS = 2000;

export interface VaultOffer {
  /** Undefined for the built-in one. */
  readonly settings: VaultSettings | undefined;
  /** What nodes advertise. */
  readonly attributes: StringMap;
}

export async function vaultOffer(settings: VaultSettings | undefined): Promise<VaultOffer> {
  const attributes = {
    'vault.version': settings ? await versionOf(settings) : BUILT_IN_VERSION,
    'plugins.secrets.nomad.version': '1.0.0',
    'plugins.secrets.vault.version': '1.0.0',
  };
  return { settings, attributes };
}

async function versionOf(settings: VaultSettings): Promise<string> {
  const call = { signal: AbortSignal.timeout(PATIENCE_MS) };
  const reply = await callVault({ ...settings, namespace: '' }, 'sys/seal-status', call).catch(() => undefined);
  return reply?.version || LEAST_VERSION;
}
