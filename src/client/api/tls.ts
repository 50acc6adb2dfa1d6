import type { RequestOptions } from 'node:https';
import { UserError } from '../../base/errors.ts';
import { type TlsChoices, type TlsWords, tlsOptions } from '../../system/tls-client.ts';

export const TLS_VARIABLES: TlsWords = {
  caFile: 'NOMAD_CACERT',
  keyPair: 'NOMAD_CLIENT_CERT and NOMAD_CLIENT_KEY',
  serverName: 'NOMAD_TLS_SERVER_NAME',
};

/** For a context, which takes nothing from the environment. */
export const TLS_FLAGS: TlsWords = {
  caFile: "the context's -ca-cert",
  keyPair: "the context's -client-cert and -client-key",
  serverName: "the context's -tls-server-name",
};

export function checkedTlsOptions(choices: TlsChoices): RequestOptions {
  const { certificateFile, keyFile } = choices;
  if (Boolean(certificateFile) !== Boolean(keyFile)) {
    throw new UserError('A client certificate and its key go together.', {
      code: 'invalid',
      next: 'Set both NOMAD_CLIENT_CERT and NOMAD_CLIENT_KEY, or give both -client-cert and -client-key.',
    });
  }
  return tlsOptions(choices);
}
