import { UserError } from '../../base/errors.ts';
import { compileFilter } from '../../filter/filter.ts';

/** A field and then an operator, or the like, after any brackets and `not`. Anything else is plain text. */
const EXPRESSION =
  /[=!]=|^[\s(]*(?:not[\s(]+)?(?:"[^"]*"\s+(?:not\s+)?in\b|(?:any|all)\s+\S+\s+as\b|[A-Z]\S*\s+(?:not|is|contains|matches)\b)/;

/** An expression that has failed on this many records, and matched none, is not tried on the rest. */
const MAX_COMPLAINTS = 200;

export interface Filterable<Row> {
  /** In lower case. */
  readonly wordsOf: (row: Row) => string;
  readonly recordOf: (row: Row) => unknown;
}

/**
 * Plain text keeps the rows that show each of its words, and none of those that start with `!`.
 * An expression is tried on the row's record, and throws a `UserError` if it is wrong.
 */
export function rowFilter<Row>(
  text: string,
  rows: readonly Row[],
  { wordsOf, recordOf }: Filterable<Row>,
): (row: Row) => boolean {
  if (EXPRESSION.test(text)) {
    const matches = compileFilter(text);
    return tolerant((row) => matches(recordOf(row)), rows);
  }
  const words = text.toLowerCase().match(/!?[^\s!]\S*/g) ?? [];
  return (row) => {
    const shown = wordsOf(row);
    return words.every((word) => (word.startsWith('!') ? !shown.includes(word.slice(1)) : shown.includes(word)));
  };
}

/** Records differ in which fields they have. So a complaint about one counts only if the expression matches none. */
function tolerant<Row>(matches: (row: Row) => boolean, rows: readonly Row[]): (row: Row) => boolean {
  const verdictOn = (row: Row): boolean | UserError => {
    try {
      return matches(row);
    } catch (error) {
      if (error instanceof UserError) return error;
      throw error;
    }
  };
  const keeps = (row: Row): boolean => verdictOn(row) === true;
  const complaints: UserError[] = [];
  for (const row of rows) {
    const verdict = verdictOn(row);
    if (verdict === true) return keeps;
    if (verdict && complaints.push(verdict) === MAX_COMPLAINTS) break;
  }
  if (complaints[0]) throw complaints[0];
  return keeps;
}
