import { mapValues } from '../../base/collections.ts';
import { didYouMean } from '../../base/words.ts';
import { StartFailure } from './start-failure.ts';

/** What `${...}` may name at run time: environment variables, `node.*`, `attr.*`, `meta.*` and `secret.*`. */
export type Variables = ReadonlyMap<string, string>;

/** For `env`, `meta` and services, where Nomad leaves an unknown name as it is. */
export const interpolate = (text: string, variables: Variables): string =>
  text.replace(/\$\{([\w.-]+)\}/g, (reference, name: string) => variables.get(name) ?? reference);

/** For a driver's `config`, where an unknown name is an error and `$${` stands for `${`. */
export const interpolateConfig = (config: object, variables: Variables): Record<string, unknown> =>
  mapValues({ ...config }, (value) => interpolateValue(value, variables));

function interpolateValue(value: unknown, variables: Variables): unknown {
  if (Array.isArray(value)) return value.map((item) => interpolateValue(item, variables));
  if (typeof value === 'object' && value !== null) return interpolateConfig(value, variables);
  if (typeof value !== 'string') return value;
  return value.replace(/\$\$\{|%%\{|\$\{([^}]*)\}/g, (match, reference: string | undefined) =>
    reference === undefined ? match.slice(1) : lookUp(reference, variables),
  );
}

/** `attr["a.b"]` is `attr.a.b`, and `env["a.b"]` reaches a variable whose name is no identifier. */
function lookUp(reference: string, variables: Variables): string {
  const name = reference.trim().replace(/\["([^"]*)"\]/g, '.$1');
  const value = variables.get(name) ?? variables.get(name.replace(/^env\./, ''));
  if (value !== undefined) return value;
  const hint = didYouMean(name, variables.keys()) || ' To leave a variable to a shell, write it without braces.';
  throw new StartFailure(
    'validation',
    `config refers to \${${reference}}, which is not a variable of this task.${hint}`,
  );
}
