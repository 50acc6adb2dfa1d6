import type { Range } from './diagnostic.ts';
import type { HclNumber } from './number.ts';
import type { BinaryOperator } from './token.ts';

/** A file or block as written, before evaluation. */
export interface BodySyntax {
  readonly attributes: readonly AttributeSyntax[];
  readonly blocks: readonly BlockSyntax[];
  readonly range: Range;
  readonly syntax?: 'json';
}

export interface AttributeSyntax {
  readonly name: string;
  readonly nameRange: Range;
  readonly expression: Expression;
}

export interface BlockSyntax {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: BodySyntax;
  readonly typeRange: Range;
  readonly labelRanges: readonly Range[];
  readonly headerRange: Range;
}

type Node<Kind extends string> = { readonly kind: Kind; readonly range: Range };

export type Expression =
  /** A string without interpolations or directives is one too. */
  | (Node<'literal'> & { readonly value: null | boolean | string | HclNumber })
  | (Node<'name'> & { readonly name: string })
  | (Node<'parentheses'> & { readonly inner: Expression })
  | (Node<'tuple'> & { readonly items: readonly Expression[] })
  | (Node<'object'> & { readonly entries: readonly ObjectEntry[] })
  /** Always gives a string. A lone `"${x}"` gives x as it is, and so is parsed as `parentheses`. */
  | (Node<'template'> & { readonly parts: readonly Expression[] })
  /** `%{ for }`; `%{ if }` is a `conditional`. */
  | (Node<'repetition'> & { readonly loop: Loop; readonly body: Expression })
  | (Node<'traversal'> & { readonly source: Expression; readonly steps: readonly Step[] })
  | (Node<'unary'> & { readonly operator: '-' | '!'; readonly operand: Expression })
  | (Node<'binary'> & { readonly operator: BinaryOperator; readonly left: Expression; readonly right: Expression })
  | Conditional
  | Call
  | For;

export type ExpressionOf<Kind extends Expression['kind']> = Extract<Expression, { kind: Kind }>;

interface Conditional extends Node<'conditional'> {
  readonly condition: Expression;
  readonly whenTrue: Expression;
  readonly whenFalse: Expression;
}

interface Call extends Node<'call'> {
  readonly name: string;
  readonly nameRange: Range;
  readonly args: readonly Expression[];
  readonly expandsLast: boolean;
}

/** Makes an object if it has a key, or else a tuple. */
interface For extends Node<'for'> {
  readonly loop: Loop;
  readonly key: Expression | undefined;
  readonly value: Expression;
  readonly isGrouped: boolean;
  readonly condition: Expression | undefined;
}

export interface ObjectEntry {
  /** A bare name is a literal string here. */
  readonly key: Expression;
  readonly value: Expression;
}

/** `for key, value in collection` */
export interface Loop {
  readonly keyName: string | undefined;
  readonly valueName: string;
  readonly collection: Expression;
}

export type Step =
  | { readonly kind: 'attribute'; readonly name: string; readonly range: Range }
  | { readonly kind: 'index'; readonly key: Expression; readonly range: Range }
  | { readonly kind: 'splat'; readonly each: readonly Step[]; readonly range: Range };
