/** The steps from a record to one of its values. The first may name a variable of an enclosing `any` or `all`. */
export type Selector = readonly string[];

export type Operator = 'equals' | 'contains' | 'matches' | 'empty' | 'nil';

export interface Match {
  readonly kind: 'match';
  readonly selector: Selector;
  readonly operator: Operator;
  /** Always text, since the selected field decides how it is read. Empty for `is empty` and `is nil`. */
  readonly operand: string;
}

export interface Quantifier {
  readonly kind: 'any' | 'all';
  readonly selector: Selector;
  /** One name stands for a list's item or a map's key; two, for the index or key and the value. */
  readonly names: readonly string[];
  readonly body: Condition;
}

export type Condition =
  | Match
  | Quantifier
  | { readonly kind: 'not'; readonly operand: Condition }
  | { readonly kind: 'and' | 'or'; readonly operands: readonly Condition[] };
