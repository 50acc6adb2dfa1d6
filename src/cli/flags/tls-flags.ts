import { Flags } from '@oclif/core';
import { TARGET_VARIABLES } from '../../client/contexts/target.ts';

const helpGroup = 'TLS';
const text = (name: keyof typeof TARGET_VARIABLES, helpValue: string, summary: string) =>
  Flags.string({ helpGroup, env: TARGET_VARIABLES[name], helpValue, summary });

export const tlsFlags = {
  'ca-cert': text('ca-cert', 'PATH', "The authority that signed the cluster's certificate"),
  'ca-path': text('ca-path', 'PATH', 'A folder of such authorities, if there is no -ca-cert'),
  'client-cert': text('client-cert', 'PATH', 'The certificate to show to the cluster'),
  'client-key': text('client-key', 'PATH', 'Its private key'),
  'tls-server-name': text('tls-server-name', 'NAME', "The name to expect in the cluster's certificate"),
  // oclif would take "yes" from the variable, which Nomad does not.
  'tls-skip-verify': Flags.boolean({ helpGroup, summary: 'Trust any certificate, as NOMAD_SKIP_VERIFY=true does' }),
};
