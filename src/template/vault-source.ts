import type { Missing } from './missing.ts';

export type SecretData = Readonly<Record<string, unknown>>;

export interface SourceSecret {
  readonly Data: SecretData;
  /** What `Data` would be in the other version of KV, for a secret that may be read in the shape of either. */
  readonly alsoInData?: SecretData;
  readonly LeaseID?: string;
  readonly LeaseDuration?: number;
  readonly Renewable?: boolean;
  readonly Warnings?: readonly string[];
  readonly Auth?: SecretData;
}

export type VaultAnswer<Found> = { readonly found: Found } | { readonly missing: Missing };

export interface VaultSource {
  /** With `fields` it is a write, and the secret is what the write returns. */
  secret(path: string, fields?: Readonly<Record<string, string>>): VaultAnswer<SourceSecret>;
  /** The names in a folder. Those of folders end in a slash. */
  secrets(path: string): VaultAnswer<readonly string[]>;
}
