// The two messages of grpc.health.v1.Health/Check, as they go over the wire. Each has one field.

/** A flag for compression, and the length. */
const PREFIX_BYTES = 5;
/** A field's number and wire type: 1 as a string, and 1 as an integer. */
const SERVICE_TAG = 0x0a;
const STATUS_TAG = 0x08;

const SERVING_STATUSES = ['UNKNOWN', 'SERVING', 'NOT_SERVING', 'SERVICE_UNKNOWN'];

const CALL_STATUSES =
  `OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED RESOURCE_EXHAUSTED
  FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED`.split(/\s+/);

export const callStatusName = (code: string): string => CALL_STATUSES[Number(code)] ?? code;

/** With no name, it asks about the whole server. */
export function healthRequest(service: string): Buffer {
  const name = Buffer.from(service);
  const message = name.length > 0 ? Buffer.from([SERVICE_TAG, ...varint(name.length), ...name]) : name;
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

const varint = (value: number): number[] => (value < 0x80 ? [value] : [0x80 | (value & 0x7f), ...varint(value >>> 7)]);

/** A field that is zero is left out, and those that a later version adds come after it. */
export function servingStatusIn(body: Buffer): string {
  const isWhole = body.length >= PREFIX_BYTES && body.readUInt32BE(1) === body.length - PREFIX_BYTES;
  if (!isWhole || body[0] !== 0) throw new Error('the answer is not one uncompressed gRPC message');
  const [tag, value = 0] = body.subarray(PREFIX_BYTES);
  const status = tag === STATUS_TAG ? value : 0;
  return SERVING_STATUSES[status] ?? `serving status ${status}`;
}
