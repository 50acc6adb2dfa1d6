import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { MILLISECOND } from '../../../src/base/time.ts';
import { IMAGE } from '../../support/docker-engine.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

/** A docker task named `main`. */
export const container = (config: object, more = {}) => ({
  Name: 'main',
  Driver: 'docker',
  Config: { image: IMAGE, ...config },
  KillTimeout: 50 * MILLISECOND,
  ...more,
});

/** To make and remove a network is much of what a container costs. */
export const OFFLINE = { network_mode: 'none' };

export const script = (line: string) => ({ command: 'sh', args: ['-c', line] });

/** What a command in a running container must do, on any engine. */
export function containerExecContract(openNode, taskOf: typeof container) {
  async function execIn(more = {}) {
    const node = await openNode();
    const task = taskOf({ ...script('exec sleep 600'), ...OFFLINE }, more);
    const job = node.assign([task]);
    await job.becomes('running');
    const released = new AbortController();
    onTestFinished(() => released.abort());
    const running = await node.machine.drivers.get(task.Driver).recover({
      allocationId: job.id,
      taskName: 'main',
      number: 1,
      logs: { isDisabled: true },
      folder: temporaryFolder(),
      released: released.signal,
    });
    return (line: string, terminal?) => running.exec({}, { command: ['sh', '-c', line], terminal });
  }

  test("has the task's user and environment, reads to the end of its input, gives its exit code, and can be killed", async () => {
    const exec = await execIn({ User: '1234' });
    const session = await exec('wc -c; echo $(id -u) $NOMAD_TASK_NAME >&2; exit 7');
    session.stdin.end(Buffer.alloc(1_000_000));
    const results = await Promise.all([text(session.stdout), text(session.stderr), session.exited]);
    expect(results).toEqual(['1000000\n', '1234 main\n', 7]);

    const abandoned = await exec('echo on; sleep 601; true');
    await once(abandoned.stdout, 'data');
    abandoned.kill();
    expect(await abandoned.exited).toBe(137);
    const processes = async () => text((await exec('ps')).stdout);
    await expect.poll(processes).not.toContain('sleep 601');
    expect(await processes()).toContain('sleep 600');
  });

  test('has a terminal that follows resizes, and loses no output when its input ends', async () => {
    const exec = await execIn();
    const session = await exec('while read _; do stty size; done; echo bye >&2', { rows: 30, columns: 100 });
    let seen = '';
    session.stdout.on('data', (data) => (seen += data));
    session.stdin.write('\n');
    await expect.poll(() => seen).toContain('30 100\r\n');
    session.resize({ rows: 40, columns: 120 });
    session.stdin.end('\n');
    expect(await session.exited).toBe(0);
    await expect.poll(() => seen).toMatch(/40 120\r\nbye\r\n$/);
  });
}
