import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Api } from '../../src/client/api/api.ts';
import { remoteEndpoint } from '../../src/client/api/endpoint.ts';
import { jsonFrames } from '../../src/client/api/json-stream.ts';
import { eventStream } from '../../src/client/event-stream.ts';
import { followCluster, listCluster } from '../../src/client/events.ts';
import { startOfLastLines } from '../../src/client/logs/logs.ts';
import { listening } from '../support/ports.ts';

const framesOf = (...chunks) => Readable.from(jsonFrames(Readable.from(chunks))).toArray();

test('frames are read wherever the chunks break, braces in their strings too', async () => {
  const frames = fc.array(fc.record({ File: fc.string({ unit: fc.constantFrom('}', '{', '"', '\\', 'é') }) }));
  const property = fc.asyncProperty(frames, fc.nat(60), async (sent, cut) => {
    const bytes = Buffer.from(sent.map((frame) => JSON.stringify(frame)).join(''));
    expect(await framesOf(bytes.subarray(0, cut), bytes.subarray(cut))).toEqual(sent);
  });
  await fc.assert(property, { seed: 1 });
});

test('a stream that ends in anything else is an error', async () => {
  await expect(framesOf(Buffer.from('{}no such file'))).rejects.toMatchObject({ why: '"no such file"' });
});

test('the last lines are those that tail gives', () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom('a', '\n') }), fc.nat(5), (text, count) => {
    const lines = text.match(/.*\n|.+/g) ?? [];
    expect(text.slice(startOfLastLines(Buffer.from(text), count))).toBe(count ? lines.slice(-count).join('') : '');
  });
  fc.assert(property, { seed: 1 });
});

test('events that a list already holds are history, and a silent stream is stale until it is listed again', async () => {
  const indexes = { '/v1/allocations': 9, '/v1/jobs': 7, '/v1/nodes': 3, '/v1/deployments': 5, '/v1/evaluations': 6 };
  const Events = [
    { Topic: 'Allocation', Index: 8 },
    { Topic: 'Job', Index: 8 },
  ];
  const streamedFrom = [];
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    if (pathname in indexes) return void response.setHeader('X-Nomad-Index', indexes[pathname]).end('[]');
    streamedFrom.push(searchParams.get('index'));
    indexes['/v1/jobs'] = 8;
    response.write(`{}\n${JSON.stringify({ Events })}\n`);
  });
  const { url } = await listening(server);

  const api = new Api(remoteEndpoint(url, undefined));
  const pace = { firstRetryMs: 1, longestRetryMs: 1, silenceMs: 1000, listAgainMs: 60_000 };
  const updates = [];
  for await (const update of followCluster(api, await listCluster(api), new AbortController().signal, pace)) {
    if (updates.push(update) === 4) break;
  }
  expect(updates).toMatchObject([
    { kind: 'history', events: [{ Topic: 'Allocation' }] },
    { kind: 'events', events: [{ Topic: 'Job' }] },
    { kind: 'stale', reason: expect.stringContaining('No word from') },
    { kind: 'listed' },
  ]);
  expect(streamedFrom).toEqual(['3']);
});

test('where a stream of all namespaces is met with silence, each is followed, and the nodes once', async () => {
  const streams = [];
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    if (pathname === '/v1/namespaces') return void response.end('[{"Name":"a"},{"Name":"b"}]');
    const Namespace = searchParams.get('namespace');
    if (Namespace === '*') return response.flushHeaders();
    streams.push(response);
    response.write(
      `${JSON.stringify({ Events: searchParams.getAll('topic').map((Topic) => ({ Topic, Namespace })) })}\n`,
    );
  });
  const { url } = await listening(server);

  const api = new Api(remoteEndpoint(url, undefined), { namespace: '*' });
  const wanted = { topics: ['Job', 'Node'], index: 1, greetingMs: 20 };
  const told = [];
  for await (const { Events } of eventStream(api, wanted, new AbortController().signal)) {
    if (told.push(...Events.map(({ Topic, Namespace }) => `${Namespace} ${Topic}`)) === 3) streams[0].end();
  }
  expect(told.sort()).toEqual(['a Job', 'b Job', 'default Node']);
  await expect.poll(() => streams[1].closed).toBe(true);
});
