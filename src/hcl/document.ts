import type { Body } from './body.ts';
import type { Diagnostic, SourceFile } from './diagnostic.ts';
import type { Host } from './host.ts';

export type { Attribute, Block, Body } from './body.ts';
export type { Host } from './host.ts';

export interface ReadOptions {
  /** From `-var name=value`. These win over files, which win over the environment. */
  readonly vars?: Readonly<Record<string, string>>;
  /** From `-var-file`; a later file wins. A name that ends in `.json` is read as JSON. */
  readonly varFiles?: readonly SourceFile[];
  /** The whole environment; only `NOMAD_VAR_*` is looked at. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Whether a value in a var file for an undeclared variable is an error (the default) or a warning. */
  readonly strict?: boolean;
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

export type ReadDocument = (file: SourceFile, options?: ReadOptions) => Document;
