import { readFileSync } from 'node:fs';
import { createServer as createHttp1Server } from 'node:http';
import { createSecureServer, createServer } from 'node:http2';
import { createServer as createTcpServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { MILLISECOND } from '../../../src/base/time.ts';
import { makeAuthority } from '../../support/certificates.ts';
import { listening } from '../../support/ports.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { probe } from '../support/probes.ts';

/** Answers with `message` and then success, or with `failure` alone, as gRPC servers do. */
async function healthServer({ message = '00000000020801', failure = undefined }, server = createServer()) {
  const calls = [];
  server.on('stream', async (stream, headers) => {
    stream.on('error', () => {});
    calls.push({ headers, name: stream.session.socket.servername, body: (await buffer(stream)).toString('hex') });
    if (failure) return stream.respond(failure, { endStream: true });
    stream.respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' })).end(Buffer.from(message, 'hex'));
  });
  return { ...(await listening(server)), calls };
}

const ask = (server, fields = {}) => probe(server, { Type: 'grpc', Path: '', ...fields });

test.for([
  ['', '0000000000'],
  ['é', '00000000040a02c3a9'],
  ['a'.repeat(300), `000000012f0aac02${'61'.repeat(300)}`],
])('a gRPC check asks about the service %.5s', async ([GRPCService, body]) => {
  const server = await healthServer({});
  expect(await ask(server, { GRPCService })).toEqual({ status: 'passing', output: 'nomad: grpc ok' });
  const headers = { ':path': '/grpc.health.v1.Health/Check', 'content-type': 'application/grpc', te: 'trailers' };
  expect(server.calls).toMatchObject([{ headers, body }]);
});

test.for([
  ['the server reports UNKNOWN', { message: '0000000000' }],
  ['the server reports NOT_SERVING', { message: '00000000020802' }],
  ['the server reports SERVICE_UNKNOWN', { message: '00000000020803' }],
  ['the answer is not one uncompressed gRPC message', { message: '00000000090801' }],
  ['the answer is not one uncompressed gRPC message', { message: '' }],
  ['gRPC status NOT_FOUND (the server reports on no such grpc_service)', { failure: { 'grpc-status': '5' } }],
  ['gRPC status UNIMPLEMENTED (the server does not offer grpc.health.v1.Health)', { failure: { 'grpc-status': '12' } }],
  ['gRPC status UNAUTHENTICATED: no clé', { failure: { 'grpc-status': '16', 'grpc-message': 'no cl%C3%A9' } }],
  ['the answer has HTTP status 404 and no gRPC status', { failure: { ':status': 404 } }],
] as const)('a gRPC check fails with: %s', async ([cause, behaviour]) => {
  const server = await healthServer(behaviour);
  expect(await ask(server, { GRPCService: 'shop' })).toEqual({
    status: 'critical',
    output: `127.0.0.1:${server.port}/shop: ${cause}`,
    isUnanswered: false,
  });
});

test('a gRPC check tells a server that is silent, or is something else, from one that is not there yet', async () => {
  const [silent, web] = [await listening(createServer()), await listening(createHttp1Server())];
  const proxy = await listening(createTcpServer((socket) => socket.destroy()));
  expect((await ask(silent, { Timeout: 30 * MILLISECOND })).output).toContain('no answer within 30ms');
  expect((await ask(web)).output).toContain('does not speak HTTP/2');
  expect((await ask(web, { GRPCUseTLS: true })).output).toContain('does not speak TLS');
  expect(await ask(proxy)).toMatchObject({ isUnanswered: true });
});

test('a gRPC check verifies a certificate unless told not to', async () => {
  const { certificateFile, keyFile } = makeAuthority(temporaryFolder()).issue('shop');
  const tls = createSecureServer({ cert: readFileSync(certificateFile), key: readFileSync(keyFile) });
  const server = await healthServer({}, tls);
  expect((await ask(server, { GRPCUseTLS: true })).output).toMatch(/certificate/);
  expect((await ask(server, { GRPCUseTLS: true, TLSSkipVerify: true, TLSServerName: 'shop' })).status).toBe('passing');
  expect(server.calls).toMatchObject([{ name: 'shop' }]);
});
