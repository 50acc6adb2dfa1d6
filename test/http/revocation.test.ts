import { once } from 'node:events';
import { request } from 'node:http';
import { PassThrough } from 'node:stream';
import { describe, expect, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { guardedApi } from './guarded-api.ts';

/** A task whose log and commands never end by themselves. */
async function endlessTask() {
  const [kill, stopReading] = [vi.fn(), vi.fn()];
  const node = {
    async *readLogs(_allocation, _request, signal) {
      yield { data: Buffer.from('line') };
      if (!signal.aborted) await once(signal, 'abort');
      stopReading();
    },
    async exec() {
      const pipe = new PassThrough();
      pipe.write('prompt');
      return { stdin: pipe, stdout: pipe, stderr: new PassThrough(), exited: new Promise(() => {}), kill };
    },
  };
  const api = await guardedApi({ nodeAccess: () => node, sharesHostAccess: true });
  await api.rig.run('web');
  const client = await api.holder('namespace "default" {\npolicy = "write"\ncapabilities = ["alloc-node-exec"]\n}', {
    ExpirationTTL: '1m',
  });
  return { ...api, client, id: api.rig.allocations('web')[0].ID, kill, stopReading };
}

describe.each([
  ['is deleted', ({ client }) => client.revoke()],
  ['expires', ({ rig }) => rig.wait('61s')],
  ['loses its policy', ({ owner, client }) => owner.json(`DELETE acl/policy/${client.policy}`)],
])('when a token %s', (_, withdraw) => {
  test('its blocking query, event stream, log and exec session all end', async () => {
    const api = await endlessTask();
    const { client, id, address } = api;
    const arrived = api.nextArrival();
    const query = client.call('GET jobs?index=1000000');
    await arrived;
    const paths = ['event/stream?topic=Job', `client/fs/logs/${id}?task=main&type=stdout&follow=true&plain=true`];
    const streams = await Promise.all(paths.map((path) => client.open(`GET ${path}`)));
    const cut = Promise.allSettled(streams.map((stream) => stream.text()));
    const socket = new WebSocket(`${address}/v1/client/allocation/${id}/exec?task=main&command=["sh"]`, {
      headers: { 'X-Nomad-Token': client.secret },
    });
    await once(socket, 'message');
    const closed = once(socket, 'close');
    await api.holder('node { policy = "read" }');
    expect([socket.readyState, api.stopReading.mock.calls]).toEqual([WebSocket.OPEN, []]);

    await withdraw(api);
    expect((await query).status).toBe(403);
    expect((await cut).map(({ status }) => status)).toEqual(['rejected', 'rejected']);
    expect((await closed)[0]).toBe(1008);
    expect(api.kill).toHaveBeenCalled();
    expect(api.stopReading).toHaveBeenCalled();
  });

  test('a write whose body was still on its way is refused', async () => {
    const api = await endlessTask();
    const arrived = api.nextArrival();
    const headers = { 'X-Nomad-Token': api.client.secret };
    const writing = request(`${api.address}/v1/job/web/evaluate`, { method: 'PUT', headers, agent: false });
    writing.write('{');
    await arrived;
    await withdraw(api);
    const [response] = await once(writing.end('}'), 'response');
    expect(response.resume().statusCode).toBe(403);
  });
});
