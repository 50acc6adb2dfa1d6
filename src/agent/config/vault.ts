import { HOUR } from '../../base/time.ts';
import { attr, block, one, type Stored } from '../../jobspec/fields.ts';
import { bool, duration, freeform, text, textList } from '../../jobspec/kinds.ts';
import { atLeast, must } from '../../jobspec/rules.ts';
import { error, type Finding } from '../../jobspec/validation/finding.ts';
import type { VaultSettings } from '../../runtime/vault/settings.ts';

const OWN_IDENTITY = { ignored: 'Each task logs in with its own identity, and the agent holds no token.' };
const NOT_EXPOSED = { ignored: 'A task that wants this token needs an identity block named "vault_default".' };

const isAddress = (address: string): boolean => /^https?:\/\//.test(address) && URL.canParse(address);

const defaultIdentity = block({
  Audience: attr('aud', textList),
  TTL: attr('ttl', duration, { default: HOUR, check: atLeast(0, 'ttl cannot be negative') }),
  env: attr('env', bool, NOT_EXPOSED),
  file: attr('file', bool, NOT_EXPOSED),
  extraClaims: attr('extra_claims', freeform, { ignored: "A token has only Nomad's standard claims." }),
});

export const vault = block({
  name: attr('name', text, {
    ifEmpty: 'default',
    check: (name) =>
      name === 'default' ? undefined : `There is one Vault cluster, "default", so none can be "${name}"`,
  }),
  enabled: attr('enabled', bool, { default: true }),
  address: attr('address', text, {
    check: must((address) => address === '' || isAddress(address), 'address must be an http:// or https:// URL'),
  }),
  namespace: attr('namespace', text),
  authPath: attr('jwt_auth_backend_path', text, { ifEmpty: 'jwt-nomad' }),
  role: attr('create_from_role', text),
  identity: one('default_identity', defaultIdentity, { always: true }),
  caFile: attr('ca_file', text),
  caFolder: attr('ca_path', text),
  certificateFile: attr('cert_file', text),
  keyFile: attr('key_file', text),
  serverName: attr('tls_server_name', text),
  skipsVerifying: attr('tls_skip_verify', bool),
  token: attr('token', text, OWN_IDENTITY),
  taskTokenTtl: attr('task_token_ttl', text, OWN_IDENTITY),
  allowsUnauthenticated: attr('allow_unauthenticated', bool, OWN_IDENTITY),
});

type VaultBlocks = readonly Stored<typeof vault>[] | null;

export const checkVaults = (blocks: VaultBlocks): Finding[] =>
  (blocks ?? []).flatMap(({ name, enabled, address, certificateFile, keyFile }, at) => [
    at > 0 && name === 'default' && error('There is already a vault block', 'vaults', at),
    enabled && !address && error('A vault block needs an address. Without the block, Vault is built in', 'vaults', at),
    !certificateFile !== !keyFile && error('cert_file and key_file go together', 'vaults', at),
  ]);

export function vaultSettingsOf(blocks: VaultBlocks): VaultSettings | undefined {
  const [written] = blocks ?? [];
  if (!written?.enabled) return undefined;
  const { Audience, TTL } = written.identity;
  const authPath = written.authPath.replace(/^\/+|\/+$/g, '');
  return { ...written, authPath, identity: { Audience: Audience ?? ['vault.io'], TTL } };
}
