import type { Body } from './body.ts';
import { type Diagnostic, hasErrors, inFileOrder, type SourceFile } from './diagnostic.ts';
import { Budget } from './evaluator/budget.ts';
import { constantScope } from './evaluator/scope.ts';
import { expandBody } from './expand.ts';
import { functionTable } from './functions/table.ts';
import { readHcl1 } from './hcl1/read.ts';
import { crlfHeredocWarning, withHints } from './hints.ts';
import type { Host } from './host.ts';
import { withDeclarations } from './json-syntax/outlines.ts';
import { isJsonSyntax, type Outline, parseJsonFile } from './json-syntax/parse.ts';
import { bindLocals } from './locals.ts';
import { parseFile } from './parser/parse.ts';
import { Problems } from './problems.ts';
import { blocksOf } from './shape.ts';
import type { BodySyntax } from './syntax.ts';
import type { VariableOptions } from './variable-inputs.ts';
import { bindVariables, variableNames } from './variables.ts';

export type { Attribute, Block, Body } from './body.ts';
export type { Host } from './host.ts';

const DECLARATIONS = ['variable', 'variables', 'locals'];

export interface ReadOptions extends VariableOptions {
  /** `hcl2` by default. In `hcl1` nothing is evaluated, so the other options do not apply. */
  readonly syntax?: 'hcl1' | 'hcl2';
  /** With it, a file may be in HCL's JSON syntax. */
  readonly outline?: Outline;
  /** Without it, the functions that touch the machine are off. */
  readonly host?: Host;
  /** `keep` (the default) leaves a name such as `attr.cpu.arch` as the text `${attr.cpu.arch}`, for run time. */
  readonly unknownNames?: 'keep' | 'refuse';
}

export interface Document {
  /** Without the `variable`, `variables` and `locals` blocks, and with `dynamic` ones expanded. */
  readonly body: Body;
  /** In file order. */
  readonly diagnostics: readonly Diagnostic[];
  /** False after a syntax error or an exceeded limit. The body is then empty, and not worth decoding. */
  readonly isComplete: boolean;
}

/** Parses a file and evaluates all of it. Whatever is wrong with it comes back as diagnostics. */
export function readDocument(file: SourceFile, options: ReadOptions = {}): Document {
  if (options.syntax === 'hcl1') return documentFrom(file, (problems) => readHcl1(file, problems));
  const outline = isJsonSyntax(file) && options.outline;
  const { body: syntax, diagnostics } = outline ? parseJsonFile(file, withDeclarations(outline)) : parseFile(file);
  if (hasErrors(diagnostics))
    return incomplete(file, outline ? diagnostics : withHints(file, inFileOrder(diagnostics)));
  return documentFrom(file, (problems) => evaluateFile(syntax, options, problems));
}

/** The variables that a file declares, as far as it can be parsed. Nothing is evaluated. */
export function declaredVariables(file: SourceFile, outline: Outline): string[] {
  const { body } = isJsonSyntax(file) ? parseJsonFile(file, withDeclarations(outline)) : parseFile(file);
  return new Problems().withinLimits(() => variableNames(body)) ?? [];
}

function documentFrom(file: SourceFile, read: (problems: Problems) => Body): Document {
  const problems = new Problems();
  const body = problems.withinLimits(() => problems.recover(() => read(problems)));
  return body ? { body, diagnostics: inFileOrder(problems.list), isComplete: true } : incomplete(file, problems.list);
}

const incomplete = (file: SourceFile, diagnostics: readonly Diagnostic[]): Document => ({
  body: { attributes: [], blocks: [], range: { file, start: 0, end: file.text.length } },
  diagnostics: inFileOrder(diagnostics),
  isComplete: false,
});

function evaluateFile(syntax: BodySyntax, options: ReadOptions, problems: Problems): Body {
  const warning = crlfHeredocWarning(syntax.range.file);
  if (warning) problems.add(warning);
  const { host, unknownNames = 'keep' } = options;
  const base = { ...constantScope(new Budget(syntax.range.end)), functions: functionTable(host), unknownNames };
  const scope = bindLocals(blocksOf(syntax, 'locals'), bindVariables(syntax, options, base, problems), problems);
  const blocks = syntax.blocks.filter((block) => !DECLARATIONS.includes(block.type));
  return expandBody({ ...syntax, blocks }, scope, problems);
}
