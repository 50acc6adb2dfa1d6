// JSON whose integers beyond 2^53, such as times in nanoseconds, are printed with the digits that they came with.
// They are ordinary numbers meanwhile. Node 20 has neither `JSON.rawJSON` nor a reviver that sees the source.

/** On an object or a list: the digits of its members, by key. A symbol survives a spread, and JSON leaves it out. */
const DIGITS = Symbol('digits');
type Holder = { [DIGITS]?: Map<string, string> };

/** Begins a string that stands for an integer. No text from elsewhere can foresee it. */
const MARK = `integer-${Math.random().toString(36).slice(2)}:`;
const STRING_OR_LONG_INTEGER = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<=[:,[\s])-?[1-9]\d{15,}(?=[,}\]\s])/g;

export function parseExactly(text: string): unknown {
  const marked = text.replace(STRING_OR_LONG_INTEGER, (token) => (token.startsWith('"') ? token : `"${MARK}${token}"`));
  return JSON.parse(marked, function (this: Holder, key, value: unknown) {
    if (typeof value !== 'string' || !value.startsWith(MARK)) return value;
    const digits = value.slice(MARK.length);
    this[DIGITS] ??= new Map();
    this[DIGITS].set(key, digits);
    return Number(digits);
  });
}

export function stringifyExactly(value: unknown, indent?: number): string {
  function marking(this: Holder, key: string, member: unknown): unknown {
    const digits = this[DIGITS]?.get(key);
    return digits !== undefined && Number(digits) === member ? MARK + digits : member;
  }
  return (JSON.stringify(value, marking, indent) ?? 'null').replace(new RegExp(`"${MARK}(-?\\d+)"`, 'g'), '$1');
}
