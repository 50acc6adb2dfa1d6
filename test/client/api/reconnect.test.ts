import { expect, test, vi } from 'vitest';
import { UserError } from '../../../src/base/errors.ts';
import { reconnecting } from '../../../src/client/api/reconnect.ts';

const away = (code: string) =>
  new UserError('Lost.', { code: 'unavailable', cause: Object.assign(new Error(code), { code }) });
const failure = (message: string) => new UserError(message, { code: 'failed' });

/** Each entry is a state to yield or an error to throw. Gives what the follower saw. */
async function play(script: (number | Error)[], { start = async () => {}, giveUpAfterMs = 60_000 } = {}) {
  async function* follow() {
    for (let next = script.shift(); next !== undefined; next = script.shift()) {
      if (next instanceof Error) throw next;
      yield { at: next };
    }
  }
  const api = { endpoint: { name: 'the cluster', start } };
  const patience = { retryMs: 0, reviveAfterMs: 0, giveUpAfterMs };
  const seen: string[] = [];
  for await (const { at, link } of reconnecting(api, new AbortController().signal, follow, patience)) {
    seen.push(`${at}${link ? (link.isLost ? ' lost' : ' back') : ''}`);
  }
  return seen;
}

test('an outage is told once, whatever the cluster answers on its way back', async () => {
  const script = [1, away('ECONNRESET'), away('ENOENT'), failure('Bad gateway'), 2, failure('No cluster leader'), 3];
  expect(await play(script)).toEqual(['1', '1 lost', '2 back', '2 lost', '3 back']);
});

test('another failure, or an outage that lasts, ends the following', async () => {
  await expect(play([1, failure('Disk full'), 2])).rejects.toThrow('Disk full');
  await expect(play([1, away('ENOENT'), 2], { giveUpAfterMs: 0 })).rejects.toThrow('Lost.');
});

test('an agent that was killed is started again, and one that was shut down is not', async () => {
  const start = vi.fn();
  await play([1, away('ENOENT'), 2], { start });
  expect(start).not.toHaveBeenCalled();
  await play([1, away('ECONNREFUSED'), 2], { start });
  expect(start).toHaveBeenCalledOnce();
});
