import type { Range } from './diagnostic.ts';
import type { Value } from './value.ts';

/** The evaluated contents of a file or block, in file order. No two attributes have the same name. */
export interface Body {
  readonly attributes: readonly Attribute[];
  readonly blocks: readonly Block[];
  readonly range: Range;
  /** In HCL1 a block may stand for an argument (see `withBlocksAsArguments`), and in JSON an object is only that. */
  readonly syntax?: 'hcl1' | 'json';
}

export interface Attribute {
  readonly name: string;
  /** Undefined when it could not be evaluated. That has been reported, so say nothing more about it. */
  readonly value: Value | undefined;
  readonly nameRange: Range;
  readonly valueRange: Range;
}

export interface Block {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
  readonly typeRange: Range;
  readonly labelRanges: readonly Range[];
  /** The type and labels together: where to point at the block as a whole. */
  readonly headerRange: Range;
}
