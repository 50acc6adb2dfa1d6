import { compileFilter } from '../filter/filter.ts';

/** A field and then an operator, or the like, after any brackets and `not`. Anything else is plain text. */
const EXPRESSION =
  /[=!]=|^[\s(]*(?:not[\s(]+)?(?:"[^"]*"\s+(?:not\s+)?in\b|(?:any|all)\s+\S+\s+as\b|[A-Z]\S*\s+(?:not|is|contains|matches)\b)/;

export interface Filterable<Row> {
  /** In lower case. */
  readonly wordsOf: (row: Row) => string;
  readonly recordOf: (row: Row) => unknown;
}

/**
 * Plain text keeps the rows that show each of its words, and none of those that start with `!`.
 * An expression is tried on the row's record, and throws a `UserError` if it is wrong.
 */
export function rowFilter<Row>(text: string, { wordsOf, recordOf }: Filterable<Row>): (row: Row) => boolean {
  if (EXPRESSION.test(text)) {
    const matches = compileFilter(text);
    return (row) => matches(recordOf(row));
  }
  const words = text.toLowerCase().match(/!?[^\s!]\S*/g) ?? [];
  return (row) => {
    const shown = wordsOf(row);
    return words.every((word) => (word.startsWith('!') ? !shown.includes(word.slice(1)) : shown.includes(word)));
  };
}
