/**
 * A value that does not suit its use. The message is a clause, such as "a number is required", which the evaluator
 * puts into a diagnostic together with the place.
 */
export class ValueError extends Error {
  override readonly name = 'ValueError';
}
