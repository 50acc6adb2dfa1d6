import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import type { SecureVersion, TlsOptions } from 'node:tls';
import type { AgentEnvironment } from '../../model/cluster/local-cluster.ts';
import { readCertificates, readKeyPair } from '../../system/certificates.ts';

export interface TlsSettings {
  readonly caFile: string | undefined;
  readonly certificateFile: string;
  readonly keyFile: string;
  readonly verifiesClients: boolean;
  readonly minVersion: SecureVersion;
  /** None means all. */
  readonly cipherSuites: readonly string[];
}

const CIPHERS = {
  AES_128_GCM_SHA256: 'AES128-GCM-SHA256',
  AES_256_GCM_SHA384: 'AES256-GCM-SHA384',
  CHACHA20_POLY1305: 'CHACHA20-POLY1305',
  CHACHA20_POLY1305_SHA256: 'CHACHA20-POLY1305',
};

/** Those of TLS 1.2 with forward secrecy and authenticated encryption: Nomad's name for each, and OpenSSL's. */
export const CIPHER_SUITES: ReadonlyMap<string, string> = new Map(
  ['ECDSA', 'RSA'].flatMap((key) =>
    Object.entries(CIPHERS).map(([name, inOpenSsl]) => [`TLS_ECDHE_${key}_WITH_${name}`, `ECDHE-${key}-${inOpenSsl}`]),
  ),
);

const CLIENT_AUTHENTICATION = '1.3.6.1.5.5.7.3.2';

export interface ServerTls {
  readonly options: TlsOptions;
  /** Those that its certificate is for. One may begin with `*.`. */
  readonly hostNames: readonly string[];
  /** What a client on this machine needs, to reach it at that address. */
  environmentFor(ip: string): Omit<AgentEnvironment, 'NOMAD_ADDR' | 'NOMAD_TOKEN'>;
}

/** Reads the files, and throws if they will not do. */
export function loadTls(settings: TlsSettings): ServerTls {
  const { caFile, certificateFile, keyFile, verifiesClients, minVersion, cipherSuites } = settings;
  const pair = readKeyPair(certificateFile, keyFile);
  const ca = caFile && readCertificates(caFile);
  const certificate = new X509Certificate(pair.cert);
  const hostNames = certificate.subjectAltName?.toLowerCase().match(/(?<=^dns:|, dns:)[^,"]+/g) ?? [];
  const isOfAuthority = ca !== undefined && endsAt(ca, pair.cert);
  // Those that `nomad tls cert create` makes for an agent serve a client too, and the owner can read its key anyway.
  const servesClients = isOfAuthority && (certificate.keyUsage?.includes(CLIENT_AUTHENTICATION) ?? true);
  const suites = cipherSuites.length > 0 ? cipherSuites : [...CIPHER_SUITES.keys()];
  return {
    options: {
      ...pair,
      ...(verifiesClients && { ca, requestCert: true, rejectUnauthorized: true, allowPartialTrustChain: true }),
      minVersion,
      ciphers: suites.map((name) => CIPHER_SUITES.get(name)).join(':'),
    },
    hostNames,
    environmentFor: (ip) => ({
      NOMAD_CACERT: isOfAuthority ? caFile : certificateFile,
      ...(!certificate.checkIP(ip) && { NOMAD_TLS_SERVER_NAME: nameIn(certificate, hostNames) }),
      ...(verifiesClients && servesClients && { NOMAD_CLIENT_CERT: certificateFile, NOMAD_CLIENT_KEY: keyFile }),
    }),
  };
}

const certificatesIn = (pem: string): X509Certificate[] =>
  (pem.match(/-+BEGIN CERTIFICATE[^-]*-+[^-]+-+END CERTIFICATE-+/g) ?? []).map((each) => new X509Certificate(each));

const endsAt = (authorities: string, chain: string): boolean =>
  certificatesIn(chain).some((link) => certificatesIn(authorities).some(({ publicKey }) => link.verify(publicKey)));

const nameIn = ({ subjectAltName = '' }: X509Certificate, [hostName]: readonly string[]): string | undefined =>
  hostName?.replace('*', 'nomadish') ?? subjectAltName.split(/, |IP Address:/).find(isIP);
