import type { IdentityRequest } from '../../model/access/identity.ts';
import type { TlsChoices } from '../../system/tls-client.ts';

/** The agent's `vault` block. What is not set is empty. */
export interface VaultSettings extends TlsChoices {
  readonly address: string;
  readonly namespace: string;
  readonly authPath: string;
  /** For a task that names none. */
  readonly role: string;
  /** For a task without a `vault_default` identity of its own. */
  readonly identity: Omit<IdentityRequest, 'Name'>;
}
