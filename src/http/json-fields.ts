import { isObject } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import { type Nanos, parseDuration } from '../base/time.ts';
import { duration, type Kind, mismatch, type Reading, text } from '../jobspec/kinds.ts';
import { formatPath, type Path } from '../jobspec/problem.ts';

/** An object in a request's body. As in Go, names match whatever their case, and null is the same as absent. */
export class JsonFields {
  readonly #values: ReadonlyMap<string, unknown>;
  readonly #path: Path;

  constructor(value: unknown, path: Path = []) {
    if (!isObject(value)) mismatch(strictly(path), 'an object', value);
    this.#values = new Map(Object.entries(value as object).map(([name, each]) => [name.toLowerCase(), each]));
    this.#path = path;
  }

  raw(name: string): unknown {
    return this.#values.get(name.toLowerCase()) ?? undefined;
  }

  /** The kind's zero, if the field is absent. */
  read<Value>(name: string, kind: Kind<Value>): Value {
    const value = this.raw(name);
    return value === undefined ? kind.zero : kind.read(value, strictly([...this.#path, name]));
  }

  /** From base64. Node skips what it cannot decode, which would hand a task bytes that nobody sent. */
  bytes(name: string): Buffer {
    const encoded = this.read(name, text);
    const bytes = Buffer.from(encoded, 'base64');
    if (bytes.toString('base64') === encoded.replace(/[\r\n]/g, '')) return bytes;
    throw new UserError(`${formatPath([...this.#path, name])} must be base64.`, { code: 'invalid' });
  }

  object(name: string): JsonFields | undefined {
    const value = this.raw(name);
    return value === undefined ? undefined : new JsonFields(value, [...this.#path, name]);
  }

  objects(name: string): JsonFields[] {
    const [value, path] = [this.raw(name) ?? [], [...this.#path, name]];
    if (!Array.isArray(value)) return mismatch(strictly(path), 'a list', value) ?? [];
    return value.map((each, index) => new JsonFields(each, [...path, index]));
  }
}

/** Where Nomad takes nanoseconds, but its clients send text, such as `24h0m0s` or nothing. */
export const durationOrText: Kind<Nanos> = {
  ...duration,
  read: (value, reading) =>
    duration.read(typeof value === 'string' ? (parseDuration(value || '0s') ?? value) : value, reading),
};

const strictly = (path: Path): Reading => ({
  syntax: 'json',
  path,
  report(where, complaint) {
    throw new UserError(`${formatPath(where) || "The request's body"} ${complaint}.`, { code: 'invalid' });
  },
});
