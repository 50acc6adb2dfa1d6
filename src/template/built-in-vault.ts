// What a cluster without Vault answers: the variables beneath `vault/` in the job's namespace.

import { toTimestamp } from '../base/time.ts';
import { missingVariable } from './missing.ts';
import { nameOfSecret, readSecretPath } from './secret-path.ts';
import type { SourceVariable } from './source.ts';
import { standInPath } from './stand-in-path.ts';
import type { StandInStore } from './task-data.ts';
import type { SecretData, SourceSecret, VaultSource } from './vault-source.ts';

/** For programs that insist on having one. It opens nothing. */
export const BUILT_IN_TOKEN = 'nomadish-built-in';

export function builtInVault(stored: StandInStore, namespace: string): VaultSource {
  return {
    secret(path, fields) {
      const { segments } = readSecretPath(path);
      const isVersion2 = segments[1] === 'data' && segments.length > 2;
      const name = (isVersion2 ? segments.toSpliced(1, 1) : segments).join('/');
      const variable = stored.read(name);
      if (variable)
        return { found: inEitherShape(variable, isVersion2, fields ? asIssued(variable.Items) : variable.Items) };
      const what = nameOfSecret(path) + (fields ? ' (a write, which the built-in Vault answers from a variable)' : '');
      return { missing: missingVariable(what, standInPath('vault', name), namespace) };
    },
    secrets(path) {
      const { segments } = readSecretPath(path);
      const folder = `${(segments[1] === 'metadata' ? segments.toSpliced(1, 1) : segments).join('/')}/`;
      const names = stored.names(folder).flatMap((name) => name.slice(folder.length) || []);
      return { found: [...new Set(names.map((name) => name.replace(/\/.*/s, '/')))].sort() };
    },
  };
}

/** An item is text, and Vault issues a certificate with a list of those that signed it. */
const asIssued = ({ ca_chain, ...items }: SourceVariable['Items']): SecretData => ({
  ...items,
  ...(ca_chain && { ca_chain: ca_chain.trim().split(/\s+(?=-----BEGIN )/) }),
});

/** A key is found in either shape. The path decides which of them `range` and `toJSON` see. */
function inEitherShape({ ModifyTime }: SourceVariable, isVersion2: boolean, items: SecretData): SourceSecret {
  const metadata = { created_time: toTimestamp(ModifyTime), deletion_time: '', destroyed: false, version: 1 };
  const version2 = { data: items, metadata };
  return isVersion2 ? { Data: version2, alsoInData: items } : { Data: items, alsoInData: version2 };
}
