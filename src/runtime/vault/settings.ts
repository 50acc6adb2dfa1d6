import type { IdentityRequest } from '../../model/identity.ts';

/** The agent's `vault` block. What is not set is empty. */
export interface VaultSettings {
  readonly address: string;
  readonly namespace: string;
  readonly authPath: string;
  /** For a task that names none. */
  readonly role: string;
  /** For a task without a `vault_default` identity of its own. */
  readonly identity: Omit<IdentityRequest, 'Name'>;
  readonly caFile: string;
  readonly caFolder: string;
  readonly certFile: string;
  readonly keyFile: string;
  readonly serverName: string;
  readonly skipsVerify: boolean;
}
