import { type Range, type SourceFile, span } from './diagnostic.ts';
import { evaluate } from './evaluator/evaluate.ts';
import type { Scope } from './evaluator/scope.ts';
import { decodeJson } from './json.ts';
import { parseFile, parseLoneExpression } from './parser/parse.ts';
import { explaining, type HclError, type Problems, problem } from './problems.ts';
import type { Type } from './type.ts';
import { isMapping, type Value } from './value.ts';

const ENVIRONMENT_PREFIX = 'NOMAD_VAR_';

export interface VariableOptions {
  /** From `-var name=value`. These win over files, which win over the environment. */
  readonly vars?: Readonly<Record<string, string>>;
  /** From `-var-file`; a later file wins. A name that ends in `.json` is read as JSON. */
  readonly varFiles?: readonly SourceFile[];
  /** The whole environment; only `NOMAD_VAR_*` is looked at. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Whether a `-var` or a var file's value for an undeclared variable is an error (the default) or a warning. */
  readonly strict?: boolean;
  /** The variables of other files that are given the same values. A value for one of these is no mistake. */
  readonly declaredElsewhere?: readonly string[];
}

/** A value that was given for a variable from outside the file. */
export interface Input {
  readonly name: string;
  readonly origin: '-var' | 'var file' | 'environment';
  readonly range: Range | undefined;
  /** Text from a flag or the environment is read according to the variable's type. */
  read(type: Type | undefined): Value;
}

/** From the weakest to the strongest. */
export function gatherInputs(
  { vars = {}, varFiles = [], env = {} }: VariableOptions,
  scope: Scope,
  problems: Problems,
): Input[] {
  return [
    ...Object.entries(env).flatMap(([key, text]) =>
      key.startsWith(ENVIRONMENT_PREFIX) && text !== undefined
        ? textInput(key.slice(ENVIRONMENT_PREFIX.length), text, 'environment', scope)
        : [],
    ),
    ...varFiles.flatMap((file) =>
      file.name.endsWith('.json') ? (problems.recover(() => jsonInputs(file)) ?? []) : hclInputs(file, scope, problems),
    ),
    ...Object.entries(vars).map(([name, text]) => textInput(name, text, '-var', scope)),
  ];
}

function textInput(name: string, text: string, origin: Input['origin'], scope: Scope): Input {
  const file = { name: `<value for var.${name} from ${origin === '-var' ? 'arguments' : 'env'}>`, text };
  const read = (type: Type | undefined): Value =>
    !type || type.kind === 'string' || type.kind === 'number'
      ? text.normalize()
      : evaluate(parseLoneExpression(file), scope);
  return { name, origin, range: { file, start: 0, end: text.length }, read };
}

function hclInputs(file: SourceFile, scope: Scope, problems: Problems): Input[] {
  const { body, diagnostics } = parseFile(file);
  for (const diagnostic of diagnostics) problems.add(diagnostic);
  for (const { type, headerRange } of body.blocks) {
    problems.error(headerRange, `Unexpected "${type}" block`, 'A var file only gives values, each as name = value.');
  }
  return body.attributes.map(({ name, nameRange, expression }) => ({
    name,
    origin: 'var file',
    range: span(nameRange, expression.range),
    read: () => evaluate(expression, scope),
  }));
}

function jsonInputs(file: SourceFile): Input[] {
  const invalid = (cause: string): HclError =>
    problem(undefined, 'Invalid JSON var file', `${file.name} cannot be read: ${cause}.`);
  const values = explaining(() => decodeJson(file.text.replace(/^\uFEFF/, '')), invalid);
  if (!isMapping(values)) throw invalid('it must hold one object');
  // HCL's JSON syntax keeps this name for comments.
  const entries = [...values.entries].filter(([name]) => name !== '//');
  return entries.map(([name, value]) => ({ name, origin: 'var file', range: undefined, read: () => value }));
}
