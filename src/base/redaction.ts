/** A shorter value, such as the mount flag `ro`, occurs inside words by chance. */
const SHORTEST_TELLTALE = 4;

export interface Redaction {
  readonly mark: string;
  /** Where a short value is hidden. Only `quoted` keeps the numbers of a message that names lines and columns. */
  readonly short: 'quoted' | 'alone';
}

/** The message with one mark in place of each stretch that repeats any of the values, however it spells them. */
export function redacted(message: string, values: Iterable<string>, { mark, short }: Redaction): string {
  const hidden = new Uint8Array(message.length);
  for (const text of new Set([...values].flatMap(spellings))) {
    for (let at = message.indexOf(text); at >= 0; at = message.indexOf(text, at + 1)) {
      const end = at + text.length;
      const neighbours = message.charAt(at - 1) + message.charAt(end);
      const standsOut = short === 'quoted' ? neighbours === '""' : !/[a-z\d]/i.test(neighbours);
      if (text.length >= SHORTEST_TELLTALE || standsOut) hidden.fill(1, at, end);
    }
  }
  return message.replace(/./gs, (unit, at: number) => (!hidden[at] ? unit : hidden[at - 1] ? '' : mark));
}

/** As it is, line by line, and as it would be quoted in a string, in Go's JSON, in a URL or in base64. */
function spellings(text: string): string[] {
  const bytes = Buffer.from(text);
  const quoted = JSON.stringify(text).slice(1, -1);
  const asGoJson = quoted.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  const inUrl = encodeURIComponent(bytes.toString());
  const lines = text.split('\n').map((line) => line.trim());
  return [text, ...lines, quoted, asGoJson, inUrl, inUrl.replaceAll('%20', '+'), bytes.toString('base64')].filter(
    Boolean,
  );
}
