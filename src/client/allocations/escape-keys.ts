const DOT = 0x2e;
const LINE_ENDS = [0x0d, 0x0a];

/**
 * Passes keys on, as ssh does: at the start of a line, the escape character and a dot hang up, and the character
 * twice stands for itself once.
 */
export async function* withEscapes(
  keys: AsyncIterable<Uint8Array>,
  escapeKey: number,
  hangUp: () => void,
): AsyncGenerator<Uint8Array> {
  let place: 'line start' | 'after escape' | 'within line' = 'line start';
  for await (const chunk of keys) {
    const passed: number[] = [];
    for (const key of chunk) {
      if (place === 'line start' && key === escapeKey) {
        place = 'after escape';
        continue;
      }
      if (place === 'after escape' && key === DOT) {
        yield Uint8Array.from(passed);
        return hangUp();
      }
      if (place === 'after escape' && key !== escapeKey) passed.push(escapeKey);
      passed.push(key);
      place = LINE_ENDS.includes(key) ? 'line start' : 'within line';
    }
    yield Uint8Array.from(passed);
  }
}
