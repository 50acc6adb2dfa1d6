// DNS messages: reading a question, and writing a reply that fits.

import {
  type Answer,
  AUTHORITATIVE_ANSWER,
  decode,
  encode,
  encodingLength,
  type OptAnswer,
  type Question,
  RECURSION_AVAILABLE,
  RECURSION_DESIRED,
  TRUNCATED_RESPONSE,
} from 'dns-packet';

export type Transport = 'udp' | 'tcp';

/** Resolves to the reply, or to undefined if the message deserves none. */
export type Responder = (message: Buffer, transport: Transport) => Promise<Buffer | undefined>;

export const CODES = { success: 0, malformed: 1, failure: 2, noSuchName: 3, notImplemented: 4, refused: 5 } as const;

const HEADER_BYTES = 12;
const IS_REPLY = 0x8000;
const OPERATION = 0x7800;
const PLAIN_UDP_BYTES = 512;
const LARGEST_UDP_BYTES = 4096;
const LARGEST_TCP_BYTES = 65_535;
/** BADVERS is 16, and EDNS carries what lies above the header's four bits. */
const UNKNOWN_EDNS_VERSION = 1;

export interface Query {
  readonly id: number;
  readonly flags: number;
  readonly question: Question;
  readonly edns: OptAnswer | undefined;
}

export interface Reply {
  readonly code: number;
  readonly answers?: readonly Answer[];
  readonly authorities?: readonly Answer[];
  readonly additionals?: readonly Answer[];
}

const flagsOf = (message: Buffer): number => message.readUInt16BE(2);

export const codeOf = (reply: Buffer): number => flagsOf(reply) & 0xf;

export const isQuery = (message: Buffer): boolean => message.length >= HEADER_BYTES && !(flagsOf(message) & IS_REPLY);

export const isReplyTo = (query: Buffer, message: Buffer): boolean =>
  message.length >= HEADER_BYTES && !isQuery(message) && message.readUInt16BE() === query.readUInt16BE();

export const isConsulName = (name: string): boolean => /(^|\.)consul$/i.test(name);

/** Undefined unless it holds exactly one question. */
export function readQuery(message: Buffer): Query | undefined {
  try {
    const { id = 0, flags = 0, questions: [question, ...others] = [], additionals = [] } = decode(message);
    const edns = additionals.find((record) => record.type === 'OPT');
    return question && others.length === 0 ? { id, flags, question, edns } : undefined;
  } catch {
    return undefined;
  }
}

export const isLookup = ({ flags }: Query): boolean => !(flags & OPERATION);

/** A reply with nothing in it but why. Any message with a header can be given one. */
export function refusalOf(message: Buffer, code: number): Buffer {
  const query = readQuery(message);
  return encode({
    type: 'response',
    id: message.readUInt16BE(),
    flags: (flagsOf(message) & (OPERATION | RECURSION_DESIRED)) | RECURSION_AVAILABLE | code,
    questions: query ? [query.question] : [],
    additionals: query?.edns ? [ednsRecord()] : [],
  });
}

/** Holds as much as the asker has room for. Only a missing answer counts as truncation: the rest can be asked for. */
export function writeReply({ id, flags, question, edns }: Query, reply: Reply, transport: Transport): Buffer {
  const frame = { type: 'response' as const, id, questions: [question] };
  const ownFlags = (flags & RECURSION_DESIRED) | AUTHORITATIVE_ANSWER | RECURSION_AVAILABLE;
  if (edns?.ednsVersion) return encode({ ...frame, flags: ownFlags, additionals: [ednsRecord(UNKNOWN_EDNS_VERSION)] });
  const options = edns ? [ednsRecord()] : [];
  const offered = Math.min(Math.max(edns?.udpPayloadSize ?? 0, PLAIN_UDP_BYTES), LARGEST_UDP_BYTES);
  let room = (transport === 'udp' ? offered : LARGEST_TCP_BYTES) - encodingLength({ ...frame, additionals: options });
  const fitting = (records: readonly Answer[] = []): Answer[] =>
    records.filter((record) => {
      room -= encodingLength({ answers: [record] }) - HEADER_BYTES;
      return room >= 0;
    });
  const answers = fitting(reply.answers);
  return encode({
    ...frame,
    flags: ownFlags | reply.code | (room < 0 ? TRUNCATED_RESPONSE : 0),
    answers,
    authorities: fitting(reply.authorities),
    additionals: [...fitting(reply.additionals), ...options],
  });
}

const ednsRecord = (extendedRcode = 0): OptAnswer => ({
  type: 'OPT',
  name: '.',
  udpPayloadSize: LARGEST_UDP_BYTES,
  extendedRcode,
  ednsVersion: 0,
  flags: 0,
  flag_do: false,
  options: [],
});
