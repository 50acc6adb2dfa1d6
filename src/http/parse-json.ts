import { messageOf, UserError } from '../base/errors.ts';

/** `{},` takes three bytes to send and kilobytes to hold as a task, so a limit on bytes does not bound memory. */
const MOST_OBJECTS = 100_000;
const MOST_VALUES = 1_000_000;

const ESCAPE = /\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F][\da-fA-F]{2})|\\\\/g;

/** Reads a request's body. */
export function parseJson(text: string): unknown {
  assertFewParts(text);
  try {
    return JSON.parse(withWholeCharacters(text));
  } catch (cause) {
    throw new UserError(`The request's body is not JSON: ${messageOf(cause)}`, { code: 'invalid', cause });
  }
}

/** As in Go, half of a surrogate pair becomes U+FFFD. SQLite would give back another key than it was given. */
const withWholeCharacters = (json: string): string =>
  json.replace(ESCAPE, (written, half?: string) => (half ? '\\ufffd' : written));

function assertFewParts(json: string): void {
  if (json.length <= MOST_OBJECTS) return;
  let objects = 0;
  let values = 0;
  let isInString = false;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '\\') at++;
    else if (character === '"') isInString = !isInString;
    else if (isInString) continue;
    else if (character === '{') objects++;
    else if (character === ',' || character === '[') values++;
  }
  if (objects > MOST_OBJECTS) throw tooMany(`${MOST_OBJECTS} objects`);
  if (values > MOST_VALUES) throw tooMany(`${MOST_VALUES} values`);
}

const tooMany = (limit: string): UserError =>
  new UserError(`The request's body is over the limit of ${limit}.`, { code: 'too-large' });
