import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BATCH, NODE } from './allocations.ts';
import { isAlive, platform, testNode } from './test-node.ts';

export const isRoot = process.geteuid() === 0;

/** Kept apart, since a test may swap the platform for one that cannot tell. */
const { environmentOf } = platform;

export const processesOf = async ({ id }) =>
  (await platform.processes()).filter(({ pid }) => environmentOf(pid).includes(`NOMAD_ALLOC_ID=${id}`));

/** Kills the wrapper's whole group, so that nothing is left to record an exit code. */
export function killWrapper(job) {
  const { pid } = JSON.parse(job.file(`../.records/${NODE.ID}/${job.id}/main.1/claim`));
  process.kill(-pid, 'SIGKILL');
  return expect.poll(() => isAlive(pid)).toBe(false);
}

/** A node that other users can reach, whose launches all have `supplies`, and which can exec in its latest task. */
export async function tappedNode(supplies = {}, options = {}) {
  let latest: (request: object) => Promise<unknown>;
  const tapped = (driver) => ({
    ...driver,
    async start(run, given) {
      const launch = { ...given, ...supplies };
      const starting = driver.start(run, launch);
      latest = async (request) => (await starting).exec(launch, request);
      return starting;
    },
  });
  const adapt = (machine) => ({
    ...machine,
    drivers: new Map([...machine.drivers].map(([name, driver]) => [name, tapped(driver)])),
  });
  const node = await testNode({ ...options, adapt });
  chmodSync(dirname(node.folder), 0o711);
  const exec = (script: string, terminal?: object) => latest({ command: ['sh', '-c', script], terminal });
  return Object.assign(node, { exec });
}

export async function outcomeOf(session) {
  const [stdout, stderr, code] = await Promise.all([text(session.stdout), text(session.stderr), session.exited]);
  return { stdout, stderr, code };
}

/** A network namespace that lasts until the test ends. */
export async function otherNetwork() {
  const holder = spawn('unshare', ['--net', 'sh', '-c', 'echo; exec cat']);
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, 'data');
  const namespacePath = `/proc/${holder.pid}/ns/net`;
  return { namespacePath, name: readlinkSync(namespacePath) };
}

const SIZE = { rows: 24, columns: 80 };

/** What raw_exec and exec must both do, beyond what every driver must. */
export function processContract(shell: (script: string, more?: object) => object) {
  async function idle(more = {}) {
    const node = await tappedNode();
    const job = node.assign([shell('pwd; id -u; echo up; exec sleep 600', more)]);
    await job.prints(/up/);
    return { node, job };
  }

  test("a command runs with the task's variables, folder and user, and has three streams", async () => {
    const { node, job } = await idle({ Env: { V: "it's", 'a-b': 'c' } });
    const session = await node.exec('pwd; id -u; cat; echo "$V" >/dev/stderr; env | grep -c _SCRIPT_; exit 3');
    session.stdin.end('up\n');
    await session.exited;
    expect(await outcomeOf(session)).toEqual({ stdout: `${await job.log()}0\n`, stderr: "it's\n", code: 3 });
  });

  test('a command has a terminal that follows its window and passes Ctrl-C on', async () => {
    const { node } = await idle();
    const script = `trap 'echo caught; exit 4' INT; stty size; read x; stty size >/dev/tty; while :; do sleep 0.05; done`;
    const session = await node.exec(script, SIZE);
    let seen = '';
    session.stdout.on('data', (chunk) => {
      seen += chunk;
    });
    await expect.poll(() => seen).toContain('24 80');
    session.resize({ rows: 50, columns: 132 });
    session.stdin.write('\r');
    await expect.poll(() => seen).toContain('50 132');
    session.stdin.write('\x03');
    expect(await session.exited).toBe(4);
    await expect.poll(() => session.stdout.readableEnded).toBe(true);
    expect(seen).toContain('caught');
  });

  test('an interactive shell controls its jobs, and gives its exit code; one that ignores a hang-up can be killed', async () => {
    const { node, job } = await idle();
    const interactive = await node.exec('exec sh', SIZE);
    interactive.stdin.write('true & wait %1; case $- in *m*) exit 5;; esac; exit 6\r');
    expect(await outcomeOf(interactive)).toMatchObject({ stdout: expect.not.stringMatching(/tty|control/), code: 5 });

    const session = await node.exec("trap '' HUP; echo deaf; exec sleep 600", SIZE);
    await once(session.stdout, 'data');
    await expect.poll(() => processesOf(job)).toHaveLength(2);
    session.kill();
    await expect.poll(() => processesOf(job)).toHaveLength(1);
  });

  test("a terminal's output is complete for a slow reader", async () => {
    const { node } = await idle();
    const session = await node.exec('seq 10000', SIZE);
    let seen = '';
    for await (const chunk of session.stdout) seen += await new Promise((resolve) => setTimeout(resolve, 5, chunk));
    expect(seen.split('\r\n').length).toBe(10_001);
  });

  test("commands end with their task, and no other process inherits one's terminal", async () => {
    const { node, job } = await idle();
    const sessions = [await node.exec('sleep 600', SIZE), await node.exec('sleep 600')];
    expect((await outcomeOf(await node.exec('ls -l /proc/self/fd/', SIZE))).stdout).not.toContain('ptmx');
    const other = node.assign([shell('ls -l /proc/self/fd/')], BATCH);
    await other.becomes('complete');
    expect(await other.log()).not.toMatch(/ptmx|claim|pid|complaint|\/proc\n/);
    job.stop();
    expect(await Promise.all(sessions.map(({ exited }) => exited))).toEqual([137, 137]);
    await job.becomes('complete');
    expect(await processesOf(job)).toEqual([]);
  });

  test('an unknown user is named', async () => {
    const job = (await testNode()).assign([shell('true', { User: 'no-such-user' })]);
    await job.becomes('failed');
    expect(job.state().Events.at(-2).DisplayMessage).toContain('this machine has no user "no-such-user"');
  });

  test.runIf(!isRoot)('only root can change user, or join a network', async () => {
    const node = await tappedNode({ network: { namespacePath: '/proc/self/ns/net' } });
    const jobs = [node.assign([shell('true', { User: 'daemon' })]), node.assign([shell('true')])];
    for (const job of jobs) {
      await job.becomes('failed');
      expect(job.state().Events.at(-2).DisplayMessage).toContain('only an agent that runs as root');
    }
  });

  describe.runIf(isRoot)('as root', () => {
    test("a task's user can write its folders and its streams, and so can a command beside it", async () => {
      const node = await tappedNode();
      const writes = 'touch x "$NOMAD_TASK_DIR/x" "$NOMAD_SECRETS_DIR/x" "$NOMAD_ALLOC_DIR/data/x"';
      const script = `${writes} && echo $(id -un) $USER $(id -G) >/dev/stdout`;
      const job = node.assign([shell(`${script}; exec sleep 600`, { User: 'daemon' })]);
      const expected = `daemon daemon ${execFileSync('id', ['-G', 'daemon'])}`;
      await job.prints(/\n/);
      expect(await job.log()).toBe(expected);
      expect(await outcomeOf(await node.exec(script))).toEqual({ stdout: expected, stderr: '', code: 0 });
    });

    test("a task and its commands join the group's network", async () => {
      const { namespacePath, name } = await otherNetwork();
      const node = await tappedNode({
        network: { namespacePath, hostsFile: '/etc/hosts', resolverFile: '/etc/hosts' },
      });
      const job = node.assign([shell('readlink /proc/self/ns/net; exec sleep 600')]);
      await job.prints(/\n/);
      expect(await job.log()).toBe(`${name}\n`);
      expect((await outcomeOf(await node.exec('readlink /proc/self/ns/net'))).stdout).toBe(`${name}\n`);
    });

    test('a launcher that fails says why', async () => {
      const network = { namespacePath: '/no/such/namespace', hostsFile: '/etc/hosts', resolverFile: '/etc/hosts' };
      const job = (await tappedNode({ network })).assign([shell('true')]);
      await job.becomes('failed');
      expect(job.event('Driver Failure').DisplayMessage).toMatch(/cannot launch the task: .*\/no\/such\/namespace/);
    });
  });
}
