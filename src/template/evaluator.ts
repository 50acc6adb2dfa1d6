import { didYouMean } from '../base/words.ts';
import { Budget, checkLength, MAX_DEPTH } from './budget.ts';
import { Fault, fail, TemplateError } from './error.ts';
import { printValue } from './format/printf.ts';
import { type Context, callFunction, type TemplateFunction } from './functions/define.ts';
import { FUNCTIONS } from './functions/table.ts';
import { type Missing, merged } from './missing.ts';
import type { TemplateSource } from './source.ts';
import type { Body, Branch, Pipeline, Statement, Template, Term } from './syntax.ts';
import { Dict, describe, isList, isTrue, Struct, type Value } from './value.ts';

export interface RenderOptions {
  readonly errorOnMissingKey?: boolean;
  /** What `.` stands for at the start. A job's template has nothing there. */
  readonly dot?: Value;
}

type Jump = 'break' | 'continue' | undefined;

/** What a command is given: its own operands, and after them what was piped into it. */
interface Arguments {
  readonly operands: readonly Term[];
  readonly piped?: Value;
}

const VARIABLES_PER_STEP = 8;

const NO_ARGUMENTS: Arguments = { operands: [] };

/** One render of one template. */
export class Evaluator implements Context {
  readonly source: TemplateSource;
  readonly budget = new Budget(() => this.source.now());
  readonly scratch = new Dict();
  readonly missing: Missing[] = [];
  readonly #template: Template;
  readonly #options: RenderOptions;
  #variables: { readonly name: string; value: Value }[] = [];
  #output = '';
  #depth = 0;
  /** Where a fault would be. */
  #at = 0;

  constructor(template: Template, source: TemplateSource, options: RenderOptions) {
    this.#template = template;
    this.source = source;
    this.#options = options;
  }

  render(): string {
    try {
      return this.#capture(this.#template.body, this.#options.dot ?? null);
    } catch (error) {
      if (error instanceof Fault) throw new TemplateError(error.message, this.#template.text, this.#at);
      // The engine's own limits, on the stack and on the size of a string.
      if (!(error instanceof RangeError)) throw error;
      throw new TemplateError(
        'the template nests too deeply, or makes too large a value',
        this.#template.text,
        this.#at,
      );
    }
  }

  execute(name: string, dot: Value): string {
    const { definitions } = this.#template;
    const body = definitions.get(name) ?? fail(`template "${name}" not defined${hint(name, definitions.keys())}`);
    if (++this.#depth > MAX_DEPTH) fail(`templates call each other more than ${MAX_DEPTH} levels deep`);
    const text = this.#capture(body, dot);
    this.#depth--;
    return text;
  }

  waitFor(missing: Missing): void {
    this.budget.spend(this.missing.length);
    const known = this.missing.find(({ what }) => what === missing.what);
    this.budget.spend(known?.items?.length ?? 0);
    if (known) this.missing[this.missing.indexOf(known)] = merged(known, missing);
    else this.missing.push(missing);
  }

  #capture(body: Body, dot: Value): string {
    const outer = [this.#output, this.#variables] as const;
    [this.#output, this.#variables] = ['', [{ name: '$', value: dot }]];
    this.#run(body, dot);
    const text = this.#output;
    [this.#output, this.#variables] = outer;
    return text;
  }

  #run(body: Body, dot: Value): Jump {
    for (const statement of body) {
      const jump = this.#statement(statement, dot);
      if (jump) return jump;
    }
    return undefined;
  }

  #statement(statement: Statement, dot: Value): Jump {
    this.#step(statement);
    switch (statement.kind) {
      case 'text':
        return this.#write(statement.text);
      case 'action': {
        const value = this.#pipeline(statement.pipeline, dot);
        if (statement.pipeline.variables.length > 0) return undefined;
        this.budget.spendOnWhole(value);
        return this.#write(printValue(value));
      }
      case 'template': {
        const value = statement.pipeline ? this.#pipeline(statement.pipeline, dot) : null;
        this.#step(statement);
        return this.#write(this.execute(statement.name, value));
      }
      case 'break':
      case 'continue':
        return statement.kind;
      default: {
        const outerVariables = this.#variables.length;
        const jump = statement.kind === 'range' ? this.#range(statement, dot) : this.#choose(statement, dot);
        this.#variables.length = outerVariables;
        return jump;
      }
    }
  }

  #choose({ kind, pipeline, body, otherwise }: Branch, dot: Value): Jump {
    const value = this.#pipeline(pipeline, dot);
    return isTrue(value) ? this.#run(body, kind === 'with' ? value : dot) : this.#run(otherwise, dot);
  }

  #range({ pipeline, body, otherwise }: Branch, dot: Value): Jump {
    const whole = this.#pipeline(pipeline, dot);
    this.#step(pipeline);
    const [itemName, keyName] = pipeline.variables.toReversed();
    if (typeof whole === 'bigint' && keyName) fail('a range over an integer sets one variable, not two');
    if (whole instanceof Dict) this.budget.spendOnItems(whole.size);
    const ownVariables = this.#variables.length;
    let isEmpty = true;
    for (const [key, item] of entriesOf(whole)) {
      this.#step(pipeline);
      isEmpty = false;
      if (keyName) this.#variable(keyName).value = key;
      if (itemName) this.#variable(itemName).value = item;
      const jump = this.#run(body, item);
      this.#variables.length = ownVariables;
      if (jump === 'break') break;
    }
    // In Go a `break` in the `else` ends only this range, while a `continue` there reaches the one around it.
    return isEmpty && this.#run(otherwise, dot) === 'continue' ? 'continue' : undefined;
  }

  #pipeline(pipeline: Pipeline, dot: Value): Value {
    let piped: Value | undefined;
    for (const { head, operands } of pipeline.commands) {
      if (head.kind === 'constant' && head.value === null) fail('nil is not a command');
      piped = this.#term(head, dot, { operands, piped });
    }
    const value = piped ?? null;
    this.#at = pipeline.at;
    for (const name of pipeline.variables) {
      if (pipeline.isAssignment) this.#variable(name).value = value;
      else this.#variables.push({ name, value });
    }
    return value;
  }

  #term(term: Term, dot: Value, given: Arguments = NO_ARGUMENTS): Value {
    this.#step(term);
    if (term.kind === 'field') return this.#field(term, dot, given) ?? null;
    if (term.kind === 'function') {
      if (term.name === 'and' || term.name === 'or') return this.#shortCircuit(term.name, dot, given);
      return this.#call(FUNCTIONS.get(term.name) ?? fail(`function "${term.name}" not defined`), term, dot, given);
    }
    if (hasAny(given)) fail('this is not a function, so it takes no arguments');
    if (term.kind === 'group') return this.#pipeline(term.pipeline, dot);
    if (term.kind === 'variable') return this.#variable(term.name).value;
    return term.kind === 'dot' ? dot : term.value;
  }

  /** Undefined if the chain starts from no value, which Go forgives. A nil further along it does not. */
  #field(term: Term & { kind: 'field' }, dot: Value, given: Arguments): Value | undefined {
    const { of, name } = term;
    const owner = of.kind === 'field' ? this.#field(of, dot, NO_ARGUMENTS) : (this.#term(of, dot) ?? undefined);
    this.#step(term);
    const { errorOnMissingKey } = this.#options;
    if (owner === undefined && !errorOnMissingKey) return undefined;
    if (!(owner instanceof Dict || owner instanceof Struct)) fail(`cannot read .${name} of ${describe(owner ?? null)}`);
    const { methods = {} } = owner.traits;
    const method = Object.hasOwn(methods, name) ? methods[name] : undefined;
    if (method) return this.#call(method, term, dot, given);
    if (hasAny(given)) fail(`.${name} is not a method, so it takes no arguments`);
    const value = (owner instanceof Dict ? owner : owner.fields).get(name);
    if (value !== undefined) return value;
    if (owner instanceof Struct) {
      const known = [...owner.fields.keys(), ...Object.keys(methods)];
      fail(`${owner.type.replace('*', '')} has no field ${name}; it has ${known.join(', ')}`);
    }
    if (errorOnMissingKey) fail(`map has no entry for key "${name}"`);
    return owner.traits.zero ?? null;
  }

  #call(target: TemplateFunction, term: Term & { name: string }, dot: Value, { operands, piped }: Arguments): Value {
    const values = operands.map((operand) => this.#term(operand, dot));
    if (piped !== undefined) values.push(piped);
    this.#step(term);
    return callFunction(term.name, target, values, this);
  }

  #shortCircuit(name: 'and' | 'or', dot: Value, given: Arguments): Value {
    if (!hasAny(given)) fail(`${name}: takes at least 1 argument, but was given 0`);
    let value: Value = null;
    for (const operand of given.operands) {
      value = this.#term(operand, dot);
      if (isTrue(value) === (name === 'or')) return value;
    }
    return given.piped === undefined ? value : given.piped;
  }

  #variable(name: string): { value: Value } {
    const at = this.#variables.findLastIndex((each) => each.name === name);
    this.budget.spend((this.#variables.length - at) / VARIABLES_PER_STEP);
    return this.#variables[at] ?? fail(`undefined variable "${name}"`);
  }

  #step({ at }: { readonly at: number }): void {
    this.#at = at;
    this.budget.spend(1);
  }

  #write(text: string): undefined {
    checkLength(this.#output.length + text.length);
    this.#output += text;
  }
}

const hasAny = ({ operands, piped }: Arguments): boolean => operands.length > 0 || piped !== undefined;

function hint(name: string, known: Iterable<string>): string {
  const suggestion = didYouMean(name, known);
  return suggestion && `.${suggestion}`;
}

function* entriesOf(whole: Value): Iterable<readonly [Value, Value]> {
  if (whole instanceof Dict) yield* whole.sorted();
  else if (isList(whole)) for (const [at, item] of whole.entries()) yield [BigInt(at), item];
  else if (typeof whole === 'bigint') for (let at = 0n; at < whole; at++) yield [at, at];
  else if (whole !== null) fail(`cannot range over ${describe(whole)}`);
}
