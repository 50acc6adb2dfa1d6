import type { RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import { messageOf, systemCodeOf } from '../base/errors.ts';
import { readCertificateFolder, readCertificates, readKeyPair } from './certificates.ts';

/** Whom to trust at an `https` address, and who to be there. */
export interface TlsChoices {
  readonly caFile?: string;
  /** Used only without `caFile`. */
  readonly caFolder?: string;
  readonly certificateFile?: string;
  readonly keyFile?: string;
  readonly serverName?: string;
  readonly skipsVerifying?: boolean;
}

export function tlsOptions(choices: TlsChoices): RequestOptions {
  const { caFile, caFolder, certificateFile, keyFile, serverName, skipsVerifying } = choices;
  const ca = caFile ? readCertificates(caFile) : caFolder && readCertificateFolder(caFolder);
  return {
    // As in Go, any certificate that is given is trusted, and not only a root.
    ...(ca && { ca, allowPartialTrustChain: true }),
    ...(certificateFile && keyFile && readKeyPair(certificateFile, keyFile)),
    ...(serverName && expecting(serverName)),
    rejectUnauthorized: !skipsVerifying,
  };
}

/** An address can be checked against a certificate, but cannot be sent as a server's name. */
const expecting = (name: string): RequestOptions =>
  isIP(name)
    ? { checkServerIdentity: (_, found) => process.getBuiltinModule('node:tls').checkServerIdentity(name, found) }
    : { servername: name };

/** What a client's user calls the choices, for advice. */
export interface TlsWords {
  readonly caFile: string;
  readonly keyPair: string;
  readonly serverName: string;
}

const adviceIn = ({ caFile, keyPair, serverName }: TlsWords): (readonly [symptom: RegExp, next: string])[] => [
  [/ALTNAME_INVALID/, `Set ${serverName} to a name that its certificate has.`],
  [/UNABLE_TO_(VERIFY|GET_ISSUER)|SELF_SIGNED/, `Set ${caFile} to the certificate of the authority that signed it.`],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)/, "Renew its certificate, or check this machine's clock."],
  [
    /alert (certificate|bad certificate|unknown ca|handshake failure)/,
    `Set ${keyPair} to a certificate that it trusts.`,
  ],
  [/wrong version number|packet length too long/, 'It does not speak TLS. Write its address with http://.'],
];

/** Why a first connection failed and what to do, if TLS may be the cause. */
export function explainTls(
  cause: unknown,
  { protocol }: RequestOptions,
  words: TlsWords,
): { why: string; next: string } | undefined {
  const [code, message] = [systemCodeOf(cause), messageOf(cause)];
  // OpenSSL buries its reason among numbers and the names of its source files.
  const why = /SSL routines:[^:]*:([^:]+)/.exec(message)?.[1] ?? message;
  const next = adviceIn(words).find(([symptom]) => symptom.test(`${code} ${message}`))?.[1];
  if (next) return { why, next };
  if (code !== 'ECONNRESET' || !protocol) return undefined;
  return protocol === 'https:'
    ? { why, next: `If it checks its clients, set ${words.keyPair} to a certificate it trusts.` }
    : { why, next: 'If it speaks TLS, write its address with https://.' };
}
