import type { MethodDefinition } from '@grpc/grpc-js';
import protobuf, { type Type } from 'protobufjs';
import type { Method } from './messages.ts';
import { SCHEMA } from './schema.ts';

/** A size is exact up to 8 PiB, and rounded above that, as it is in any JSON that we read. */
const AS_PLAIN_DATA = { longs: Number, enums: String, defaults: true };

const { root } = protobuf.parse(SCHEMA);
root.resolveAll();

const encoder = (type: Type) => (value: object) => Buffer.from(type.encode(type.fromObject(value)).finish());
const decoder = (type: Type) => (bytes: Buffer) => type.toObject(type.decode(bytes), AS_PLAIN_DATA);

function methodsOf(service: string): [string, MethodDefinition<object, object>][] {
  return root.lookupService(service).methodsArray.map(({ name, requestType, responseType }) => {
    const [request, answer] = [root.lookupType(`csi.v1.${requestType}`), root.lookupType(`csi.v1.${responseType}`)];
    const definition = {
      path: `/csi.v1.${service}/${name}`,
      requestStream: false,
      responseStream: false,
      requestSerialize: encoder(request),
      requestDeserialize: decoder(request),
      responseSerialize: encoder(answer),
      responseDeserialize: decoder(answer),
    };
    return [name, definition];
  });
}

/** Each call's path, and how its messages become bytes and back. */
export const METHODS = Object.fromEntries(['Identity', 'Controller', 'Node'].flatMap(methodsOf)) as Readonly<
  Record<Method, MethodDefinition<object, object>>
>;
