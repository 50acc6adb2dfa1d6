import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../base/errors.ts';

/** In PEM, as TLS takes them. `cert` may go on with the rest of its chain. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** TLS would pass over a file without a certificate, and then fail for a reason that does not name it. */
export const readCertificates = (path: string): string =>
  reading('a certificate', path, (pem) => new X509Certificate(pem));

/** Those of every file beneath the folder. */
export function readCertificateFolder(folder: string): string[] {
  const files = explained(`the certificates in ${folder}`, () =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .map((name) => join(folder, name))
      .filter((path) => statSync(path).isFile()),
  );
  if (files.length === 0) throw new UserError(`There is no certificate in ${folder}.`, { code: 'invalid' });
  return files.map(readCertificates);
}

export function readKeyPair(certificateFile: string, keyFile: string): KeyPair {
  const cert = readCertificates(certificateFile);
  const key = reading('a private key without a passphrase', keyFile, (pem) =>
    createPrivateKey({ key: pem, passphrase: '' }),
  );
  if (new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) return { cert, key };
  throw new UserError(`The key in ${keyFile} is not that of the certificate in ${certificateFile}.`, {
    code: 'invalid',
  });
}

function reading(what: string, path: string, parse: (pem: string) => unknown): string {
  const pem = explained(path, () => readFileSync(path, 'utf8'));
  try {
    parse(pem);
    return pem;
  } catch (cause) {
    throw new UserError(`${path} does not hold ${what}, in PEM.`, { code: 'invalid', cause });
  }
}

function explained<Result>(subject: string, read: () => Result): Result {
  try {
    return read();
  } catch (cause) {
    throw new UserError(`Cannot read ${subject}.`, { code: 'invalid', why: messageOf(cause), cause });
  }
}
