import { didYouMean } from '../base/words.ts';
import { convert, requireBool, requireString } from './convert.ts';
import { type Diagnostic, formatRange, type Range } from './diagnostic.ts';
import { evaluateAs } from './evaluator/evaluate.ts';
import { bind, constantScope, type Namespace, type Scope } from './evaluator/scope.ts';
import { explaining, HclError, Problems, problem } from './problems.ts';
import { blocksOf, checkShape, expressionOf, type Shape } from './shape.ts';
import type { BlockSyntax, BodySyntax, Expression } from './syntax.ts';
import { ANY, type Type, typeOf } from './type.ts';
import { readType } from './type-expression.ts';
import type { Value } from './value.ts';
import { gatherInputs, type Input, type VariableOptions } from './variable-inputs.ts';

const VARIABLE: Shape = { labels: 1, attributes: ['type', 'default', 'description'], blocks: ['validation'] };
const RULE_ARGUMENTS = ['condition', 'error_message'];
const VALIDATION: Shape = { labels: 0, attributes: RULE_ARGUMENTS, required: RULE_ARGUMENTS };
const CONDITION = ['Invalid variable validation result', 'Invalid validation condition result value'] as const;
const MESSAGE = ['Invalid validation error message', 'Unsuitable value for error message'] as const;

interface Declaration {
  readonly name: string;
  readonly range: Range;
  readonly type?: Expression;
  readonly default?: Expression;
  readonly rules: readonly BlockSyntax[];
}

/** Adds `var` to the scope, from the `variable` and `variables` blocks of a file and the values given for them. */
export function bindVariables(body: BodySyntax, options: VariableOptions, scope: Scope, problems: Problems): Scope {
  const declarations = declarationsIn(body, problems);
  const known = new Set([...declarations.keys(), ...(options.declaredElsewhere ?? [])]);
  const inputs = new Map<string, Input>();
  for (const input of gatherInputs(options, constantScope(scope.budget), problems)) {
    if (declarations.has(input.name)) inputs.set(input.name, input);
    else if (input.origin !== 'environment' && !known.has(input.name))
      problems.add(undeclared(input, known, options.strict ?? true));
  }
  const values = new Map<string, Value | undefined>();
  for (const [name, declaration] of declarations) {
    values.set(
      name,
      problems.recover(() => resolve(declaration, inputs.get(name), scope, problems)),
    );
  }
  return bind(scope, 'var', namespaceOf(values));
}

export const variableNames = (body: BodySyntax): string[] => [...declarationsIn(body, new Problems()).keys()];

const declarationOf = (name: string): string => `variable "${name}" {}`;

function namespaceOf(values: ReadonlyMap<string, Value | undefined>): Namespace {
  const get = (name: string): Value | undefined => {
    const value = values.get(name);
    if (value === undefined && values.has(name)) throw new HclError([]);
    return value;
  };
  return { kind: 'namespace', names: () => values.keys(), get, declarationOf };
}

function declarationsIn(body: BodySyntax, problems: Problems): Map<string, Declaration> {
  const declarations = new Map<string, Declaration>();
  for (const declaration of body.blocks.flatMap((block) => declarationsOf(block, problems))) {
    const { name, range } = declaration;
    const earlier = declarations.get(name);
    if (earlier)
      problems.error(range, 'Duplicate variable', `"${name}" was already declared at ${formatRange(earlier.range)}.`);
    else declarations.set(name, declaration);
  }
  return declarations;
}

function declarationsOf(block: BlockSyntax, problems: Problems): Declaration[] {
  const { body, headerRange: range } = block;
  if (block.type === 'variables') {
    checkShape(block, { labels: 0, attributes: 'any' }, problems);
    return body.attributes.map(({ name, nameRange, expression }) => ({
      name,
      range: nameRange,
      default: expression,
      rules: [],
    }));
  }
  if (block.type !== 'variable') return [];
  checkShape(block, VARIABLE, problems);
  const rules = blocksOf(body, 'validation');
  for (const rule of rules) checkShape(rule, VALIDATION, problems);
  const [name] = block.labels;
  return name === undefined
    ? []
    : [{ name, range, type: expressionOf(body, 'type'), default: expressionOf(body, 'default'), rules }];
}

const undeclared = ({ name, origin, range }: Input, declared: Iterable<string>, isStrict: boolean): Diagnostic => ({
  severity: isStrict ? 'error' : 'warning',
  summary: origin === '-var' ? 'Undefined -var variable' : 'Undefined variable',
  detail:
    `A "${name}" variable was ${origin === '-var' ? 'passed in the command line' : 'set'} but was not found in known variables.` +
    (didYouMean(name, declared) || ` To declare it, add: ${declarationOf(name)}`),
  ...(origin === '-var' ? {} : { range }),
});

function resolve(declaration: Declaration, input: Input | undefined, scope: Scope, problems: Problems): Value {
  const { name, range } = declaration;
  const declaredType = declaration.type && readType(declaration.type, 'exact');
  const fallback = declaration.default && defaultValue(declaration.default, declaredType, scope);
  // With no type of its own, a variable has that of its default.
  const type = declaredType ?? (fallback === undefined ? undefined : typeOf(fallback));
  const value = input ? givenValue(input, type) : fallback;
  if (value === undefined) {
    const detail = `A variable must be set or have a default value. Pass -var ${name}=VALUE, or set NOMAD_VAR_${name}.`;
    throw problem(range, `Unset variable "${name}"`, detail);
  }
  const ruleScope = bind({ ...scope, unknownNames: 'refuse' }, 'var', namespaceOf(new Map([[name, value]])));
  const valueRange = (input ? input.range : declaration.default?.range) ?? range;
  for (const rule of declaration.rules) problems.recover(() => validate(rule, name, valueRange, ruleScope));
  return value;
}

function defaultValue(expression: Expression, type: Type | undefined, { budget }: Scope): Value {
  const lead = "This default value is not compatible with the variable's type constraint";
  return evaluateAs((value) => convert(value, type ?? ANY), expression, constantScope(budget), [
    'Invalid default value for variable',
    lead,
  ]);
}

function givenValue({ name, range, read }: Input, type: Type | undefined): Value {
  const lead = `The value for ${name} is not compatible with the variable's type constraint`;
  return explaining(
    () => convert(read(type), type ?? ANY),
    (cause) => problem(range, 'Invalid value for variable', `${lead}: ${cause}.`),
  );
}

function validate({ body, headerRange }: BlockSyntax, name: string, valueRange: Range, scope: Scope): void {
  const [condition, message] = RULE_ARGUMENTS.map((argument) => expressionOf(body, argument));
  if (!condition || !message) return;
  const text = evaluateAs(requireString, message, constantScope(scope.budget), MESSAGE);
  if (!/^(?!\p{Ll}).*[.?!]$/su.test(text)) {
    const detail =
      'The message must be at least one full sentence, starting with an uppercase letter and ending with a period or question mark.';
    throw problem(message.range, MESSAGE[0], detail);
  }
  if (evaluateAs(requireBool, condition, scope, CONDITION)) return;
  const detail = `${text} This was checked by the validation rule at ${formatRange(headerRange)}.`;
  throw problem(valueRange, `Invalid value for variable "${name}"`, detail);
}
