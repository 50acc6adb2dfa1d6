const COLLECT_EVERY_BYTES = 2 * 2 ** 20;

/** There with `--expose-gc`. */
const collect = globalThis.gc as ((options: { type: 'minor' }) => void) | undefined;

let uncollectedBytes = 0;

/** Each read is a new buffer outside V8's heap, and V8 lets tens of megabytes of those pile up before it looks. */
export function noteGarbage({ length }: Buffer): void {
  uncollectedBytes += length;
  if (uncollectedBytes < COLLECT_EVERY_BYTES) return;
  uncollectedBytes = 0;
  collect?.({ type: 'minor' });
}
