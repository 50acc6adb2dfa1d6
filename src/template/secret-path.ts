export interface SecretPath {
  readonly segments: readonly string[];
  /** What follows a `?`, such as `version=2`. */
  readonly query: string;
}

/** Throws for a path that would lead somewhere other than it seems to. */
export function readSecretPath(written: string): SecretPath {
  const [path = '', query = ''] = written.trim().split(/\?(.*)/s);
  const segments = path.split('/').filter(Boolean);
  if (segments.some((segment) => /^\.\.?$/.test(segment))) throw new Error('a path in Vault cannot hold "." or ".."');
  if (segments.length === 0) throw new Error('a path in Vault cannot be empty');
  return { segments, query };
}

export const nameOfSecret = (written: string): string => `Vault secret ${JSON.stringify(written)}`;
