import { UserError } from '../base/errors.ts';
import { isObject, type Kind, mismatch, type Reading } from '../jobspec/kinds.ts';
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

  object(name: string): JsonFields | undefined {
    const value = this.raw(name);
    return value === undefined ? undefined : new JsonFields(value, [...this.#path, name]);
  }
}

const strictly = (path: Path): Reading => ({
  syntax: 'json',
  path,
  report(where, complaint) {
    throw new UserError(`${formatPath(where) || "The request's body"} ${complaint}.`, { code: 'invalid' });
  },
});
