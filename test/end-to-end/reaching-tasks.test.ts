import { once } from 'node:events';
import { request } from 'node:http';
import { PassThrough, Writable } from 'node:stream';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { execInTask } from '../../src/client/allocations/exec.ts';
import { runCli } from '../support/cli.ts';
import { shellTask, useCluster } from '../support/cluster.ts';
import { isAlive } from '../support/processes.ts';
import { inTerminal, KEYS } from '../support/terminal.ts';

const cluster = useCluster();
let allocation;
let network;

const action = (name: string, script: string) => `
  action "${name}" {
    command = "/bin/sh"
    args    = ["-c", "${script}"]
  }`;
const whoAmI = action('who', 'echo $NOMAD_TASK_NAME');
const main = `seq 30000 >local/numbers; echo hidden >secrets/key; trap 'echo hup' HUP; : >local/ready
  while :; do sleep 600 & wait; done`;

beforeAll(async () => {
  await cluster.submit(`job "web" {
    group "app" {
      ${shellTask('main', main, whoAmI + action('shout', 'tr a-z A-Z; exit 4'))}
      ${shellTask('side', 'exec sleep 600', whoAmI)}
    }
  }`);
  network = JSON.parse(await cluster.ok('cluster', 'env', '-json'));
  const isReady = async () => {
    [allocation] = await cluster.allocations('web');
    const areRunning = ['main', 'side'].every((task) => allocation?.TaskStates?.[task]?.State === 'running');
    return areRunning && (await fs('stat', 'path=main/local/ready')).ok;
  };
  await vi.waitUntil(isReady, { timeout: 30_000 });
});

const fs = (route: string, query: string) =>
  fetch(`${network.NOMAD_ADDR}/v1/client/fs/${route}/${allocation.ID}?${query}`, {
    headers: { 'X-Nomad-Token': network.NOMAD_TOKEN },
  });
const EXEC = ['alloc', 'exec', '-task', 'main'];

describe('files', () => {
  test('alloc fs lists, describes and prints', async () => {
    const [listing, stat, tail, secret] = await Promise.all([
      cluster.ok('alloc', 'fs', 'web', 'main'),
      cluster.ok('alloc', 'fs', '-stat', '-H', '-job', 'web', 'main/local/numbers'),
      cluster.ok('alloc', 'fs', '-tail', '-n', '20000', 'web', 'main/local/numbers'),
      cluster.cli('alloc', 'fs', 'web', 'main/secrets/key'),
    ]);
    expect(listing).toMatch(/^Mode +Size +Modified Time +Name\n(.*\n)*d[rwx-]{9} .* local\/\n/);
    expect(stat).toMatch(/ 168894 .* text\/plain; charset=utf-8 +numbers\n$/);
    expect(tail).toBe(Array.from({ length: 20000 }, (_, at) => `${at + 10001}\n`).join(''));
    expect(secret).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('secret file prohibited') });
  });

  test("the routes have Nomad's shapes, and a refusal has a status", async () => {
    expect(await (await fs('readat', 'path=main/local/numbers&offset=2&limit=4')).text()).toBe('2\n3\n');
    expect(await (await fs('readat', 'path=main/local/numbers&offset=168888&limit=-1')).text()).toBe('30000\n');
    expect(await (await fs('cat', 'path=main/local/numbers')).text()).toHaveLength(168894);
    expect(await (await fs('stream', 'path=main/local/numbers&origin=end&offset=3&follow=false')).json()).toEqual({
      File: 'main/local/numbers',
      Offset: 168894,
      Data: btoa('00\n'),
    });
    const statuses = ['main/%73ecrets/key', '..', 'nothing', ''].map((path) => fs('cat', `path=${path}`));
    expect((await Promise.all(statuses)).map(({ status }) => status)).toEqual([403, 403, 404, 400]);
  });

  test('alloc fs -f shows what alloc signal makes a task write', async () => {
    const follower = inTerminal(['alloc', 'fs', '-f', 'web', 'alloc/logs/main.stdout.0'], cluster.options);
    const sent = await cluster.cli('alloc', 'signal', '-s', 'hup', 'web', 'main');
    expect(sent.stderr).toContain('Sent SIGHUP to task "main" of web.app[0]');
    await follower.shows(/^hup$/);
  });
});

test('a signal or a task that does not exist is refused', async () => {
  const signal = (body) => cluster.api.put(`/v1/client/allocation/${allocation.ID}/signal`, body);
  await expect(signal({ Signal: 'SIGHOP' })).rejects.toThrow('There is no signal "SIGHOP". Did you mean "SIGHUP"?');
  await expect(signal({ Signal: 'SIGHUP', Task: 'mian' })).rejects.toThrow('Did you mean "main"?');
});

describe('alloc exec', () => {
  test('passes on words, streams and the exit code, over TCP', async () => {
    const input = 'line\n'.repeat(400_000);
    const script = 'printf "[%s]" $NOMAD_TASK_NAME "$@" >&2; cat; exit 3';
    const words = [...EXEC, 'web', 'sh', '-c', script, 'sh', '-h', '', '--', '-task', '-h'];
    const { code, stdout, stderr } = await runCli(words, { env: network, input });
    expect([code, stderr, stdout === input]).toEqual([3, '[main][-h][][--][-task][-h]', true]);
  });

  test('says why a command cannot start', async () => {
    const name = 'no-such-program';
    const [missing, piped] = await Promise.all([
      cluster.cli(...EXEC, 'web', name),
      cluster.cli(...EXEC, '-t', 'web', 'sh'),
    ]);
    expect(missing).toMatchObject({ code: 127, stderr: expect.stringContaining(name) });
    expect(piped).toMatchObject({ code: 1, stderr: expect.stringContaining('the input is not one') });
  });

  /** Under a shell that says afterwards how the CLI exited, and whether the terminal is as it was. */
  const openShell = (...flags: string[]) =>
    inTerminal([...EXEC, ...flags, 'web', 'sh', '-c', 'echo "pid $$ size $(stty size)"; PS1="> " exec sh'], {
      ...cluster.options,
      columns: 100,
      rows: 30,
      under: ['sh', '-c', 'was=$(stty -g); "$@"; code=$?; [ $was = $(stty -g) ] && echo "restored $code"', 'sh'],
    });

  test('gives a terminal that follows the window and hears Ctrl-C', async () => {
    const terminal = openShell();
    await terminal.shows(/size 30 100\n>/);
    terminal.type(`sh -c 'trap "stty size" WINCH; echo ready; while :; do sleep 0.05; done'${KEYS.enter}`);
    await terminal.shows(/^ready$/m);
    terminal.resize(120, 40);
    await terminal.shows(/^40 120$/m);
    terminal.type(KEYS.interrupt);
    await terminal.shows(/>$/);
    terminal.type(`stty -opost; printf 'a\\nb\\r\\n'; exit 7${KEYS.enter}`);
    await terminal.shows(/^a\n b\nrestored 7$/m);
  });

  test('the escape character hangs up, and the command ends', async () => {
    const terminal = openShell('-e', '%');
    await terminal.shows(/^>/m);
    terminal.type('%.');
    await terminal.shows(/Connection closed.\nrestored 129/);
    await expect.poll(() => isAlive(Number(/pid (\d+)/.exec(terminal.text)[1]))).toBe(false);
  });

  test('a slow end holds the other back, and a caller that leaves even then ends the command', async () => {
    const hangUp = new AbortController();
    let [pid, sentMb] = [0, 0];
    async function* endless() {
      for (; ; sentMb++) yield Buffer.alloc(2 ** 20);
    }
    const stderr = new PassThrough().on('data', (data) => {
      pid = Number(data);
    });
    const stdout = new Writable({ write: (_data, _encoding, done) => (pid ? undefined : done()) });
    const script = 'echo $$ >&2; head -c 200000000 /dev/zero; : >local/flooded; sleep 600';
    const attachment = { stdin: endless(), stdout, stderr, signal: hangUp.signal };
    const running = execInTask(cluster.api, { allocation, task: 'main' }, ['sh', '-c', script], attachment);
    const history = [];
    await expect.poll(() => pid > 0 && history.push(sentMb) > 5 && history.at(-5) === sentMb).toBe(true);
    expect(sentMb).toBeLessThan(20);
    expect((await fs('stat', 'path=main/local/flooded')).status).toBe(404);
    hangUp.abort();
    await expect(running).rejects.toThrow('aborted');
    await expect.poll(() => isAlive(pid)).toBe(false);
  });
});

describe('the WebSocket', () => {
  /** All that is said, up to the closing frame; or the refusal. */
  async function converse(query: string, headers: object, ...frames: unknown[]) {
    const path = `/v1/client/allocation/${allocation.ID}/exec?task=main&command=["cat"]&${query}`;
    const socket = new WebSocket(network.NOMAD_ADDR + path, { headers });
    const heard = [];
    socket.on('message', (frame) => heard.push(JSON.parse(frame)));
    socket.on('open', () => {
      for (const frame of frames) socket.send(JSON.stringify(frame));
    });
    return once(socket, 'close').then(
      ([code, reason]) => ({ heard, closed: `${code} ${reason}` }),
      ({ message }) => message,
    );
  }
  const HANDSHAKE = 'ws_handshake=true';
  const token = () => ({ 'X-Nomad-Token': network.NOMAD_TOKEN });

  test('takes its token from a handshake', async () => {
    const handshake = { version: 1, auth_token: network.NOMAD_TOKEN };
    const input = [{}, { stdin: { data: 'aGk=' } }, { stdin: { close: true } }];
    const { heard, closed } = await converse(HANDSHAKE, {}, handshake, ...input);
    expect(heard).toEqual(expect.arrayContaining([{ stdout: { data: 'aGk=' } }, { stdout: { close: true } }]));
    expect([heard.at(-1), closed]).toEqual([{ exited: true, result: { exit_code: 0 } }, '1000 ']);
  });

  test('is behind the same gate as any route', async () => {
    const REFUSED = 'Unexpected server response: 403';
    expect(await converse('', {})).toBe(REFUSED);
    expect(await converse('', { ...token(), Origin: 'http://page.test' })).toBe(REFUSED);
    expect(await converse(HANDSHAKE, { Origin: 'http://page.test' })).toBe(REFUSED);
    expect(await converse(HANDSHAKE, { Host: 'page.test' })).toBe(REFUSED);
    expect((await converse(HANDSHAKE, {}, { version: 1, auth_token: 'no' })).closed).toBe('1008 Permission denied');
    expect((await converse(HANDSHAKE, {}, { stdin: {} })).closed).toMatch(/^1008 The first frame must be/);
  });

  test('names what is wrong with a frame or a request', async () => {
    expect((await converse('', token(), [])).closed).toMatch(/^1008 Cannot read a frame/);
    expect((await converse('', token(), { stdin: { data: '!' } })).closed).toBe('1008 stdin.data must be base64.');
    const plain = (command) =>
      cluster.api.get(`/v1/client/allocation/${allocation.ID}/exec`, { task: 'main', command });
    await expect(plain('["cat"]')).rejects.toThrow('needs a WebSocket');
    await expect(plain('cat')).rejects.toThrow('must be a JSON list');
  });

  test('gives the whole of a reason that is too long for a closing frame', async () => {
    const region = 'é'.repeat(100);
    const { heard, closed } = await converse(`${HANDSHAKE}&region=${region}`, token(), { version: 1 });
    expect(closed).toMatch(/^1008 No path to region "é+$/);
    expect(heard).toContainEqual({ error: expect.stringContaining(region) });
  });

  test('a request that offers another upgrade keeps its body', async () => {
    const headers = { ...token(), Connection: 'Upgrade', Upgrade: 'h2c' };
    const sent = request(`${network.NOMAD_ADDR}/v1/jobs/parse`, { method: 'PUT', headers });
    const [response] = await once(sent.end(JSON.stringify({ JobHCL: 'job "offered" {}' })), 'response');
    expect(JSON.parse((await response.toArray()).join('')).ID).toBe('offered');
  });
});

describe('actions', () => {
  test('are listed with their tasks', async () => {
    const actions = await cluster.api.get('/v1/job/web/actions');
    expect(actions.map(({ TaskName, Name }) => `${TaskName} ${Name}`)).toEqual(['main who', 'main shout', 'side who']);
    expect(actions[0]).toMatchObject({
      Command: '/bin/sh',
      Args: ['-c', 'echo $NOMAD_TASK_NAME'],
      TaskGroupName: 'app',
    });
  });

  test('need only as much of their place as tells them apart', async () => {
    const [only, named, several, misspelt] = await Promise.all([
      runCli(['action', '-job', 'web', 'shout'], { ...cluster.options, input: 'quiet' }),
      cluster.ok('job', 'action', '-alloc', allocation.ID, '-task', 'side', 'who'),
      cluster.cli('job', 'action', '-job', 'web', 'who'),
      cluster.cli('job', 'action', '-job', 'web', 'shuot'),
    ]);
    expect([only.code, only.text, named]).toEqual([4, 'QUIET', 'side\n']);
    expect(several.stderr).toMatch(/-group app -task main who\n.*-group app -task side who/);
    expect(misspelt.stderr).toContain('Did you mean "shout"?');
  });

  test("do not run in another job's allocation", async () => {
    const query = { allocID: allocation.ID, task: 'main', action: 'who' };
    await expect(cluster.api.webSocket('/v1/job/other/action', query)).rejects.toThrow('does not belong to job');
  });
});

test('a command that a killed agent left behind ends with its task', async () => {
  const words = ['alloc', 'exec', '-t=false', '-task', 'side', 'web', 'sh', '-c', 'echo "pid $$."; exec sleep 600'];
  const terminal = inTerminal(words, cluster.options);
  await terminal.shows(/pid \d+\./);
  await cluster.crash();
  expect(await terminal.exited).toBe(1);
  await cluster.ok('alloc', 'restart', 'web', 'side');
  await expect.poll(() => isAlive(Number(/pid (\d+)/.exec(terminal.text)[1]))).toBe(false);
});

test('an open session does not hold up the end of the cluster', async () => {
  const terminal = inTerminal([...EXEC, 'web', 'sh', '-c', 'echo open; sleep 600'], cluster.options);
  await terminal.shows('open');
  await cluster.ok('cluster', 'down');
  expect(await terminal.exited).not.toBe(0);
});
