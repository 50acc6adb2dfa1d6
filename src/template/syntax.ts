import type { Value } from './value.ts';

/** Every `at` is an offset into the template's text. */
export type Term = { readonly at: number } & (
  | { readonly kind: 'constant'; readonly value: Value }
  | { readonly kind: 'dot' }
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'function'; readonly name: string }
  | { readonly kind: 'group'; readonly pipeline: Pipeline }
  | { readonly kind: 'field'; readonly of: Term; readonly name: string }
);

export interface Command {
  readonly head: Term;
  readonly operands: readonly Term[];
}

export interface Pipeline {
  readonly at: number;
  readonly variables: readonly string[];
  /** `=` rather than `:=`. */
  readonly isAssignment: boolean;
  readonly commands: readonly Command[];
}

export interface Branch {
  readonly kind: 'if' | 'with' | 'range';
  readonly pipeline: Pipeline;
  readonly body: Body;
  readonly otherwise: Body;
}

export type Statement = { readonly at: number } & (
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'action'; readonly pipeline: Pipeline }
  | { readonly kind: 'template'; readonly name: string; readonly pipeline: Pipeline | undefined }
  | { readonly kind: 'break' | 'continue' }
  | Branch
);

export type Body = readonly Statement[];

export interface Template {
  readonly text: string;
  readonly body: Body;
  /** What `define` and `block` name. */
  readonly definitions: ReadonlyMap<string, Body>;
  /** The functions that it mentions, whether or not a render would reach them. */
  readonly functions: ReadonlySet<string>;
}
