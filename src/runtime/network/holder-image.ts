// The image of a holder. It is made here, so that a group's network needs no registry and no program of the host's.

import { buffer } from 'node:stream/consumers';

/** Raise the tag when the contents change. With `localhost/`, no engine takes it for a registry's. */
export const HOLDER_IMAGE = 'localhost/nomadish-network:1';
export const HOLDER_PROGRAM = '/hold';

interface Processor {
  /** Its number in an ELF header. */
  readonly machine: number;
  /** Machine code that sleeps for ever. */
  readonly instructions: readonly string[];
}

/** By the names that engines use. */
const PROCESSORS: Readonly<Record<string, Processor>> = {
  amd64: {
    machine: 62,
    instructions: [
      'b822000000', // mov eax, 34 (pause)
      '0f05', // syscall
      'ebf7', // jmp to the start
    ],
  },
  arm64: {
    machine: 183,
    instructions: [
      '000080d2', // mov x0, 0 (no files)
      '010080d2', // mov x1, 0
      '020080d2', // mov x2, 0 (no timeout)
      '030080d2', // mov x3, 0 (no signal mask)
      '280980d2', // mov x8, 73 (ppoll, since there is no pause)
      '010000d4', // svc 0
      'faffff17', // b to the start
    ],
  },
};

const FILE_HEADER_BYTES = 64;
const SEGMENT_HEADER_BYTES = 56;
const LOAD_ADDRESS = 0x40_0000;
const LARGEST_PAGE_BYTES = 0x1_0000;

/** Why there is no holder for a processor, if there is none. It knows Node.js's name for amd64 too. */
export const obstacleOfProcessor = (name: string): string | undefined =>
  name === 'x64' || Object.hasOwn(PROCESSORS, name)
    ? undefined
    : `a group's own network needs an amd64 or arm64 processor, and this is ${name}`;

/** A static Linux executable: two headers and the code, loaded as one segment. */
export function holderProgram(architecture: string): Buffer {
  const processor = PROCESSORS[architecture];
  if (!processor) throw new Error(obstacleOfProcessor(architecture));
  const code = Buffer.from(processor.instructions.join(''), 'hex');
  const codeOffset = FILE_HEADER_BYTES + SEGMENT_HEADER_BYTES;
  return Buffer.concat([
    Buffer.from('\x7fELF\x02\x01\x01'.padEnd(16, '\0'), 'latin1'), // 64 bits, little-endian, version 1
    field(2, 2), // an executable
    field(2, processor.machine),
    field(4, 1), // version
    field(8, LOAD_ADDRESS + codeOffset), // where it starts
    field(8, FILE_HEADER_BYTES), // where the segment's header is
    Buffer.alloc(12), // no sections, no flags
    field(2, FILE_HEADER_BYTES),
    field(2, SEGMENT_HEADER_BYTES),
    field(2, 1), // one segment
    Buffer.alloc(6), // no sections

    field(4, 1), // a segment to load
    field(4, 0b101), // read and execute
    field(8, 0), // from the start of the file
    field(8, LOAD_ADDRESS),
    field(8, LOAD_ADDRESS),
    field(8, codeOffset + code.length), // in the file
    field(8, codeOffset + code.length), // in memory
    field(8, LARGEST_PAGE_BYTES),
    code,
  ]);
}

function field(size: 2 | 4 | 8, value: number): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeUInt32LE(value);
  return bytes.subarray(0, size);
}

/** The image's whole file system, as an engine imports it. */
export async function holderArchive(architecture: string): Promise<Buffer> {
  const { default: tar } = await import('tar-stream');
  const archive = tar.pack();
  archive.entry({ name: HOLDER_PROGRAM.slice(1), mode: 0o755, mtime: new Date(0) }, holderProgram(architecture));
  archive.finalize();
  return buffer(archive);
}
