import { STEPS_PER_LOOK_UP } from '../budget.ts';
import { fail } from '../error.ts';
import type { Missing } from '../missing.ts';
import { Dict, fromData, Struct, type Value } from '../value.ts';
import type { SourceSecret } from '../vault-source.ts';
import { type Context, type Functions, fn, rest, text } from './define.ts';

/** A map that answers for more keys than a `range` over it shows. */
class OpenDict extends Dict {
  readonly #otherwise: (key: string) => Value | undefined;

  constructor(entries: Iterable<readonly [string, Value]>, otherwise: (key: string) => Value | undefined) {
    super(entries);
    this.#otherwise = otherwise;
  }

  override get(key: string): Value | undefined {
    return this.has(key) ? super.get(key) : this.#otherwise(key);
  }
}

/** Whole numbers print without an exponent, as Vault wrote them. */
function fromVault(data: unknown): Value {
  if (Number.isSafeInteger(data)) return BigInt(data as number);
  if (Array.isArray(data)) return data.map(fromVault);
  return typeof data === 'object' && data !== null ? new Dict(entriesOf(data)) : fromData(data);
}

const entriesOf = (data: object): [string, Value][] =>
  Object.entries(data).map(([key, item]) => [key, fromVault(item)]);

function dataOf({ Data, alsoInData = {} }: SourceSecret): Dict {
  const hidden = new Map(entriesOf(alsoInData));
  return new OpenDict(entriesOf(Data), (key) => hidden.get(key));
}

const secretValue = (Data: Dict, secret?: SourceSecret): Struct =>
  new Struct('*Secret', {
    RequestID: '',
    LeaseID: secret?.LeaseID ?? '',
    LeaseDuration: BigInt(secret?.LeaseDuration ?? 0),
    Renewable: secret?.Renewable ?? false,
    Data,
    Warnings: secret?.Warnings ?? [],
    Auth: secret?.Auth ? new Struct('*SecretAuth', Object.fromEntries(entriesOf(secret.Auth))) : null,
    WrapInfo: null,
  });

/** Stands in for a secret that is missing, so that its remedy can name the keys that the template goes on to read. */
function keyCatcher(missing: Missing, context: Context): Struct {
  const note = (key: string): Value => {
    context.waitFor({ ...missing, items: [key] });
    return key === 'ca_chain' ? [] : '';
  };
  const ofVersion2 = new Map([
    ['data', new OpenDict([], note)],
    ['metadata', new Dict()],
  ]);
  return secretValue(new OpenDict([], (key) => ofVersion2.get(key) ?? note(key)));
}

function fieldsOf(pairs: readonly string[]): Record<string, string> | undefined {
  if (pairs.length === 0) return undefined;
  const entries = pairs.filter(Boolean).map((pair, at) => {
    const [, key = '', value = ''] = /^([^=]*)=(.*)$/s.exec(pair) ?? fail(`argument ${at + 2} must be KEY=VALUE`);
    return [key.trim(), value.trim()];
  });
  return Object.fromEntries(entries);
}

const CERTIFICATE_KEYS = ['certificate', 'private_key', 'issuing_ca'];

function certificateValue(data: Dict): Struct {
  const [Cert = '', Key = '', CA = ''] = CERTIFICATE_KEYS.map((key) => data.get(key));
  const parts = { Cert, Key, CA, CAChain: data.get('ca_chain') ?? [] };
  return new Struct('PemEncoded', { ...parts, Data: new Struct('PemEncoded', parts) });
}

export const vault: Functions = {
  secret: fn([rest(text)], ([path, ...pairs], context) => {
    if (!path) return null;
    context.budget.spend(STEPS_PER_LOOK_UP);
    const answer = context.source.secret(path, fieldsOf(pairs));
    if ('missing' in answer) {
      context.waitFor(answer.missing);
      return answer.missing.items ? keyCatcher(answer.missing, context) : null;
    }
    const secret = secretValue(dataOf(answer.found), answer.found);
    context.budget.spendOnWhole(secret);
    return secret;
  }),
  secrets: fn([text], (path, context) => {
    if (!path) return [];
    const answer = context.source.secrets(path);
    if ('missing' in answer) context.waitFor(answer.missing);
    const names = 'found' in answer ? answer.found : [];
    context.budget.spend(STEPS_PER_LOOK_UP + names.length);
    return names;
  }),
  pkiCert: fn([text, rest(text)], (path, pairs, context) => {
    context.budget.spend(STEPS_PER_LOOK_UP);
    const answer = context.source.secret(path, fieldsOf(pairs) ?? {});
    if ('found' in answer) return certificateValue(dataOf(answer.found));
    context.waitFor({ ...answer.missing, ...(answer.missing.items && { items: CERTIFICATE_KEYS }) });
    return null;
  }),
};
