import { textOf } from '../diagnostic.ts';
import { BINARY_OPERATORS, type Token, type TokenType } from '../token.ts';

const types = (...members: TokenType[]): ReadonlySet<TokenType | undefined> => new Set(members);

const SEQUENCE_OPENERS = types('open-interpolation', 'open-directive');
const OPENERS = types('(', '[', '{', 'open-interpolation', 'open-directive');
const CLOSERS = types(')', ']', '}', 'close-sequence');
const BEFORE_TEXT = types('text', 'open-quote', 'open-heredoc');
const AFTER_TEXT = types('text', 'close-quote', 'close-heredoc');
/** After one of these, a minus is a sign and not a subtraction. */
const BEFORE_OPERAND = types('(', '[', '{', '=', ':', ',', '?', '!', ...BINARY_OPERATORS);

export const bracketChange = ({ type }: Token): number => (OPENERS.has(type) ? 1 : CLOSERS.has(type) ? -1 : 0);

/** Whether a space goes between two tokens of a line. `earlier` comes before both. The first rule that applies decides. */
export function isSpaced(earlier: Token | undefined, leftToken: Token, { type: right }: Token): boolean {
  const left = leftToken.type;
  if (left === 'name' && (right === '(' || right === '::')) return false;
  if (left === '::' || left === '.' || right === '.' || right === ',' || right === '...') return false;
  if (left === ',') return true;
  if (BEFORE_TEXT.has(left) || AFTER_TEXT.has(right)) return false;
  if (left === 'name' && earlier?.type === 'name' && textOf(leftToken) === 'in') return true;
  if (right === '[' && (left === 'name' || left === 'number' || CLOSERS.has(left))) return false;
  if (left === '!') return false;
  if (left === '-') return earlier !== undefined && !BEFORE_OPERAND.has(earlier.type);
  if (left === '{' || right === '}') return left !== '{' || right !== '}';
  if ((SEQUENCE_OPENERS.has(left) && right === '{') || (left === '}' && right === 'close-sequence')) return true;
  if (left === 'close-sequence' && SEQUENCE_OPENERS.has(right)) return false;
  return !OPENERS.has(left) && !CLOSERS.has(right);
}
