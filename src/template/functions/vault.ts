import { type Functions, unavailable } from './define.ts';

export const vault: Functions = unavailable(
  ['secret', 'secrets', 'pkiCert'],
  'this function asks Vault, which the local cluster does not have',
);
