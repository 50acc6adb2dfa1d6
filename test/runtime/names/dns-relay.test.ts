import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { SECOND } from '../../../src/base/time.ts';
import { Engine, EngineRefusal, EngineUnreachable } from '../../../src/runtime/drivers/docker/engine.ts';
import { RelayContainer } from '../../../src/runtime/names/relay-container.ts';
import { untilRelayIsLost } from '../../../src/runtime/names/relay-watch.ts';
import { FakeClock } from '../../support/fake-clock.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

test('a relay that never gets ready is removed, and its engine is not blamed', async () => {
  const [clock, socket, asked] = [new FakeClock(), join(temporaryFolder(), 'engine'), []];
  const server = createServer(({ method, url }, response) => {
    asked.push(method);
    if (url.includes('/logs')) clock.step(clock.now() + 15 * SECOND);
    else response.end();
  });
  await once(server.listen(socket), 'listening');
  onTestFinished(() => void server.close());
  const engine = new Engine({ name: 'Docker', hosts: [`unix://${socket}`] }, clock);
  const starting = new RelayContainer(engine, 'cluster', new AbortController().signal).start({});
  await expect(starting).rejects.toEqual(new Error('it was not ready within 15s'));
  expect(asked.at(-1)).toBe('DELETE');
});

const [HERE, ELSEWHERE] = ['192.0.2.2', '192.0.2.3'];
const refusals = (count: number) => Array(count).fill(new EngineRefusal(500, 'it is busy'));
const absences = (count: number) => Array(count).fill(new EngineUnreachable('absent', 'it is away'));

test.each([
  ['comes back at its address', [HERE, HERE], undefined],
  ['fails to start for a while, twice', [...refusals(20), HERE, ...refusals(20), HERE], undefined],
  ['is on an engine that goes down', [...refusals(5), ...absences(60), ...refusals(5), HERE], undefined],
  ['comes back elsewhere', [HERE, ELSEWHERE], 'The DNS relay was stopped, and has lost its address'],
  ['keeps failing', refusals(40), 'The task needs other name servers, since it is busy'],
])('a task is restarted only if it must be, when the relay %s', async (_, outcomes, reason) => {
  const [clock, over, left] = [new FakeClock(), new AbortController(), [...outcomes]];
  const relay = {
    async addressOn() {
      if (left.length === 0) over.abort();
      if (left[0] instanceof Error) throw left.shift();
      return left.shift();
    },
    untilStopped: async () => {},
  };
  const watching = untilRelayIsLost(relay, { allocationId: 'a', network: 'bridge', address: HERE }, clock, over.signal);
  do await setImmediate();
  while (clock.step(clock.now() + SECOND));
  expect(await watching).toBe(reason);
});
