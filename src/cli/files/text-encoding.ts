import { errorAt, type Range, type SourceFile } from '../../hcl/diagnostic.ts';
import { formatDiagnostics } from '../../render/jobs/diagnostics.ts';

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** Finds stretches of a file, in file order. */
export type Parts = (file: SourceFile) => readonly Range[];

const SAMPLE_BYTES = 1024;
const MOST_FLAWS = 100_000;
const SAVE_AS = 'Save the file as UTF-8.';

/** Reads UTF-8, or the UTF-16 that PowerShell writes. A byte order mark is dropped. Throws the reason if it is neither. */
export function decodeText(name: string, bytes: Buffer, unread: Parts = () => []): SourceFile {
  if (/^(fffe0000|0000feff)/.test(bytes.toString('hex', 0, 4))) throw new Error(`It is UTF-32 text. ${SAVE_AS}`);
  const encoding = encodingOf(bytes);
  const decoder = new TextDecoder(encoding, { ignoreBOM: true });
  const text = decoder.decode(bytes);
  if (text.slice(0, SAMPLE_BYTES).includes('\0')) throw new Error('It is a binary file, not text.');
  if (/\r./.test(text) && !text.includes('\n'))
    throw new Error('Its lines end in a carriage return alone. Save it with LF or CRLF.');
  const file = { name, text: text.replace(/^\uFEFF/, '') };
  const markLength = text.length - file.text.length;
  const flaws = flawsIn(bytes, text, encoding).map(({ index, offset }) => ({ start: index - markLength, offset }));
  const flaw = flaws.length > 0 && firstOutside(unread(file), flaws);
  if (!flaw) return file;
  const { start } = flaw;
  const detail = `The byte 0x${bytes.toString('hex', flaw.offset, flaw.offset + 1).toUpperCase()} starts no character. The file may be in an older encoding, such as Windows-1252. ${SAVE_AS}`;
  const problem = errorAt({ file, start, end: start + 1 }, `This is not valid ${encoding.toUpperCase()} text`, detail);
  throw new Error(formatDiagnostics([problem]));
}

/** Without a mark, UTF-16 shows in the zero beside each ASCII character. */
function encodingOf(bytes: Buffer): Encoding {
  const mark = bytes.toString('hex', 0, 2);
  if (mark === 'fffe' || mark === 'feff') return mark === 'fffe' ? 'utf-16le' : 'utf-16be';
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const zerosAt = (parity: number): number => sample.filter((byte, at) => byte === 0 && at % 2 === parity).length;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  if (Math.max(even, odd) * 8 <= sample.length || Math.min(even, odd) * 4 > Math.max(even, odd)) return 'utf-8';
  return odd > even ? 'utf-16le' : 'utf-16be';
}

/** The replacement characters that the decoder made up, as against those that the file really has. */
function flawsIn(bytes: Buffer, text: string, encoding: Encoding): { index: number; offset: number }[] {
  const genuine = { 'utf-8': 'efbfbd', 'utf-16le': 'fdff', 'utf-16be': 'fffd' }[encoding];
  const flaws = [];
  let [offset, counted] = [0, 0];
  for (const { index } of text.matchAll(/\uFFFD/g)) {
    offset += Buffer.byteLength(text.slice(counted, index), encoding === 'utf-8' ? 'utf8' : 'utf16le');
    if (bytes.toString('hex', offset, offset + genuine.length / 2) !== genuine) flaws.push({ index, offset });
    if (flaws.length > MOST_FLAWS) throw new Error(`Much of it is not ${encoding.toUpperCase()} text. ${SAVE_AS}`);
    offset += encoding === 'utf-8' ? replacedBytesAt(bytes, offset) : 2;
    counted = index + 1;
  }
  return flaws;
}

/** One replacement character stands for up to three bytes of UTF-8. */
const replacedBytesAt = (bytes: Buffer, offset: number): number =>
  [3, 2].find((count) => bytes.toString('utf8', offset, offset + count) === '\uFFFD') ?? 1;

function firstOutside<Flaw extends { start: number }>(
  parts: readonly Range[],
  flaws: readonly Flaw[],
): Flaw | undefined {
  let next = 0;
  return flaws.find(({ start }) => {
    while ((parts[next]?.end ?? Number.POSITIVE_INFINITY) <= start) next++;
    return start < (parts[next]?.start ?? Number.POSITIVE_INFINITY);
  });
}
