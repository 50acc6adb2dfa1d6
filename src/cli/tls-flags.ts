import { Flags, type Interfaces } from '@oclif/core';
import { parseBool } from '../base/words.ts';
import type { TlsChoices } from '../system/tls-client.ts';

const helpGroup = 'TLS';
const path = (env: string, summary: string) => Flags.string({ helpGroup, env, summary, helpValue: 'PATH' });

export const tlsFlags = {
  'ca-cert': path('NOMAD_CACERT', "The authority that signed the cluster's certificate"),
  'ca-path': path('NOMAD_CAPATH', 'A folder of such authorities, if there is no -ca-cert'),
  'client-cert': path('NOMAD_CLIENT_CERT', 'The certificate to show to the cluster'),
  'client-key': path('NOMAD_CLIENT_KEY', 'Its private key'),
  'tls-server-name': Flags.string({
    helpGroup,
    env: 'NOMAD_TLS_SERVER_NAME',
    helpValue: 'NAME',
    summary: "The name to expect in the cluster's certificate",
  }),
  // oclif would take "yes" from the variable, which Nomad does not.
  'tls-skip-verify': Flags.boolean({ helpGroup, summary: 'Trust any certificate, as NOMAD_SKIP_VERIFY=true does' }),
};

export type TlsFlags = Partial<Interfaces.InferredFlags<typeof tlsFlags>>;

export const tlsChoices = (flags: TlsFlags): TlsChoices => ({
  caFile: flags['ca-cert'],
  caFolder: flags['ca-path'],
  certificateFile: flags['client-cert'],
  keyFile: flags['client-key'],
  serverName: flags['tls-server-name'],
  skipsVerifying: flags['tls-skip-verify'] || parseBool(process.env.NOMAD_SKIP_VERIFY ?? ''),
});

/** Those that were typed, and that the environment does not already say. */
export const typedTlsFlags = (flags: TlsFlags): string[] =>
  Object.entries(tlsFlags).flatMap(([name, { env = '' }]) => {
    const value = flags[name as keyof TlsFlags];
    if (!value || value === process.env[env]) return [];
    return value === true ? [`-${name}`] : [`-${name}`, value];
  });
