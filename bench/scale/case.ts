export interface Finding {
  readonly what: string;
  readonly value: number;
  readonly unit: 'ms' | 's' | 'MB' | '%' | 'times' | '';
  /** Without it, the figure is only there to explain the others. */
  readonly atMost?: number;
}

/** Gives a count as it is at the share of the full size that was asked for. */
export type Sized = (fullCount: number) => number;

export type Case = (sized: Sized) => AsyncGenerator<Finding>;

export const counted = (count: number): string => count.toLocaleString('en');
