import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MINUTE, SECOND } from '../../../../src/base/time.ts';
import { decodeDockerConfig } from '../../../../src/jobspec/drivers/docker.ts';
import { Engine } from '../../../../src/runtime/drivers/docker/engine.ts';
import { dockerAt } from '../../../../src/runtime/drivers/docker/find-engine.ts';
import { ensureImage } from '../../../../src/runtime/drivers/docker/images.ts';
import { Pulls } from '../../../../src/runtime/drivers/docker/pulls.ts';
import { FakeClock } from '../../../support/fake-clock.ts';
import { temporaryFolder } from '../../../support/temporary-folder.ts';

/** An engine whose pulls go as the test says, which no real registry would do on cue. */
async function slowEngine() {
  const socket = join(temporaryFolder(), 'engine.sock');
  const downloads = [];
  const server = createServer((_, response) => downloads.push(response));
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server.listen(socket), 'listening');
  const clock = new FakeClock();
  const shared = { engine: new Engine(dockerAt(`unix://${socket}`), clock), pulls: new Pulls(clock), clock };
  return {
    downloads,
    advance: (duration: number) => clock.step(clock.now() + duration),
    async download(number: number) {
      await expect.poll(() => downloads.length).toBe(number);
      return downloads.at(-1);
    },
    want(more = {}) {
      const [unwanted, news] = [new AbortController(), []];
      const config = decodeDockerConfig({ image: 'app:1', force_pull: true, ...more });
      const order = { config, environment: {}, signal: unwanted.signal, announce: (text) => news.push(text) };
      const outcome = ensureImage({ ...shared, ...order }).catch((error) => error);
      return { outcome, news, leave: () => unwanted.abort() };
    },
  };
}

const lines = (...steps: object[]) => steps.map((step) => `${JSON.stringify(step)}\r\n`).join('');

test('tasks share a pull and hear of its progress, and it outlasts the one that began it', async () => {
  const { want, download, downloads, advance } = await slowEngine();
  const [first, second] = [want(), want()];
  const response = await download(1);
  response.write(
    lines(
      { id: '1', status: 'Pulling from library/app' },
      { id: 'a', status: 'Already exists' },
      { id: 'b', status: 'Downloading', progressDetail: { current: 2 ** 20, total: 2 ** 22 } },
    ),
  );
  first.leave();
  expect((await first.outcome).name).toBe('AbortError');
  const latestNews = () => advance(2 * MINUTE) && second.news.at(-1);
  await expect.poll(latestNews).toBe('Downloading image: 1 of 2 layers, 1.0 of 4.0 MiB');
  response.end();
  expect(await second.outcome).toBe('app:1');
  expect([downloads.length, first.news]).toEqual([1, ['Downloading image']]);
});

test("one task's credentials do not pull for another", async () => {
  const { want, download } = await slowEngine();
  const entitled = want({ auth: { username: 'a', password: 'b' } });
  const first = await download(1);
  const other = want();
  (await download(2)).end(lines({ error: 'unauthorized' }));
  first.end();
  expect(await entitled.outcome).toBe('app:1');
  expect(await other.outcome).toMatchObject({ mayPass: false, message: expect.stringContaining('unauthorized') });
});

test('a failure that may pass is tried again after growing pauses, and then left to the restart policy', async () => {
  const { want, download, advance } = await slowEngine();
  const task = want();
  for (const [index, pause] of ['500ms', '1s', '2s'].entries()) {
    (await download(index + 1)).end(lines({ errorDetail: { message: 'unexpected EOF' } }));
    await expect.poll(() => task.news.at(-1)).toMatch(`unexpected EOF. Trying again in ${pause}.`);
    advance(2 * SECOND);
  }
  (await download(4)).writeHead(500).end('{"message":"toomanyrequests"}');
  expect(await task.outcome).toMatchObject({
    mayPass: true,
    message: 'cannot pull the image "app:1": toomanyrequests',
  });
});

test('a pull is given up after image_pull_timeout', async () => {
  const { want, download, advance } = await slowEngine();
  const task = want({ image_pull_timeout: '3s' });
  const hungUp = once(await download(1), 'close');
  advance(3 * SECOND);
  expect(await task.outcome).toMatchObject({ mayPass: true, message: expect.stringMatching(/timeout \(3s\)$/) });
  await hungUp;
});
