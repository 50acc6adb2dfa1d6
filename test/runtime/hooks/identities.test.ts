import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { HOUR, MILLISECOND, MINUTE } from '../../../src/base/time.ts';
import { BATCH, restarts, shell } from '../support/allocations.ts';
import { nodeWithClock } from '../support/node-with-clock.ts';
import { AWAIT_TEST, testNode } from '../support/test-node.ts';

const IDLE = 'while :; do sleep 0.02; done';
const SHOW_FILE = 'echo $(cat "$NOMAD_SECRETS_DIR/nomad_db.jwt")';

const withIdentity = (script: string, identity: object) =>
  shell(script, { KillTimeout: 50 * MILLISECOND, Identities: [{ Name: 'db', TTL: HOUR, File: true, ...identity }] });

test('each identity goes where its block says, and one that goes nowhere is not signed', async () => {
  const node = await testNode();
  const Identities = [
    { Name: 'both', Env: true, File: true },
    { Name: 'moved', File: true, Filepath: 'local/deep/token' },
    { Name: 'variable', Env: true },
    { Name: 'hidden' },
  ];
  const job = node.assign([shell('env | grep TOKEN | sort', { Identities })], BATCH);
  await job.becomes('complete');
  expect(await job.log()).toBe('NOMAD_TOKEN_both=both.1\nNOMAD_TOKEN_variable=variable.3\n');
  expect(['main/secrets/nomad_both.jwt', 'main/local/deep/token'].map(job.file)).toEqual(['both.1', 'moved.2']);
  expect(readdirSync(dirname(job.taskApiSocket())).filter((name) => name !== 'api.sock')).toEqual(['nomad_both.jwt']);
  expect(node.server.signedCount).toBe(3);
});

test('a task that starts again has the same token, even if it removed the file', async () => {
  const node = await testNode();
  const task = withIdentity(`${SHOW_FILE}; rm "$NOMAD_SECRETS_DIR/nomad_db.jwt"; exit 1`, {});
  const job = node.assign([task], { ...BATCH, group: { RestartPolicy: restarts(1) } });
  await job.becomes('failed');
  expect(await job.log()).toBe('db.1\ndb.1\n');
});

test.each([
  [{ ChangeMode: 'noop' }, 'db.1\n', []],
  [{ ChangeMode: 'signal', ChangeSignal: 'SIGHUP' }, 'db.1\nhup\ndb.2\n', ['Signaling']],
  [{ ChangeMode: 'restart' }, 'db.1\ndb.2\n', ['Restart Signaled', 'Terminated', 'Restarting', 'Started']],
])('a token is renewed after half of its ttl, with %j', async (identity, log, events) => {
  const node = await nodeWithClock();
  const job = node.assign([withIdentity(`trap 'echo hup; ${SHOW_FILE}' HUP; ${SHOW_FILE}; ${IDLE}`, identity)]);
  await job.prints(/db/);
  node.skip(25 * MINUTE);
  await job.askTaskApi('/');
  expect(node.server.signedCount).toBe(1);
  node.skip(6 * MINUTE);
  await expect.poll(() => job.file('main/secrets/nomad_db.jwt')).toBe('db.2');
  await expect.poll(job.log).toBe(log);
  await expect.poll(job.eventTypes).toEqual(['Received', 'Task Setup', 'Started', ...events]);
});

test.each([
  [{ ChangeMode: 'restart', Env: true }, 'db.1 db.1\ndb.2 db.2\n', 'Identity[db]: new token acquired'],
  [{ ChangeMode: 'signal', ChangeSignal: 'SIGHUP' }, 'db.1\ndb.2\n', 'Identity[db]: new Identity token acquired'],
])('a token that fell due while no agent ran is renewed by the next, with %j', async (identity, log, reason) => {
  const node = await nodeWithClock();
  const show = `${SHOW_FILE} $NOMAD_TOKEN_db`;
  const job = node.assign([withIdentity(`trap '${show}' HUP; ${show}; ${IDLE}`, identity)]);
  await Promise.all([job.prints(/db/), job.becomes('running')]);
  node.close();
  node.skip(2 * HOUR);
  await node.open();
  await expect.poll(job.log).toBe(log);
  await expect.poll(() => job.state().Events[3]?.DisplayMessage).toContain(reason);
});

test('a clock that is set back by hours does not put off a renewal, for this agent or the next', async () => {
  const node = await nodeWithClock();
  const job = node.assign([withIdentity(`echo up; ${IDLE}`, {})]);
  const token = () => job.file('main/secrets/nomad_db.jwt');
  await Promise.all([job.prints(/up/), job.becomes('running')]);
  node.setClockBack(5 * HOUR);
  node.skip(31 * MINUTE);
  await expect.poll(token).toBe('db.2');
  node.close();
  node.setClockBack(5 * HOUR);
  await node.open();
  await expect.poll(token).toBe('db.3');
});

test('a renewal that fails is told of, and tried again', async () => {
  const node = await nodeWithClock();
  const job = node.assign([withIdentity(`echo up; ${IDLE}`, {})]);
  await job.prints(/up/);
  const { identityOf } = node.server;
  node.server.identityOf = () => Promise.reject(new Error('no key'));
  node.skip(HOUR);
  await expect
    .poll(() => job.state().Events.at(-1).DisplayMessage)
    .toContain('Cannot renew an identity, and will keep trying: no key');
  node.server.identityOf = identityOf;
  node.skip(MINUTE);
  await expect.poll(() => job.file('main/secrets/nomad_db.jwt')).toBe('db.2');
});

test.each([
  [{ Filepath: '../../elsewhere' }, /identity "db".*outside/],
  [{ Filepath: 'local' }, /identity "db" to "local": EISDIR[^/]*$/],
  [{ ChangeMode: 'signal', ChangeSignal: 'SIGNOPE' }, /SIGNOPE/],
])('an identity with %j keeps the task from starting, and says why', async (identity, why) => {
  const node = await testNode();
  const job = node.assign([withIdentity('true', identity)], BATCH);
  await job.becomes('failed');
  expect(job.eventTypes()).not.toContain('Started');
  expect(job.state().Events.map(({ DisplayMessage }) => DisplayMessage)).toContainEqual(expect.stringMatching(why));
});

test('the task API closes with its task, and leaves no link behind for a folder that is too deep', async () => {
  const node = await testNode();
  const task = 'long-'.repeat(20);
  const job = node.assign([shell(`echo "$NOMAD_UNIX_ADDR"; ${AWAIT_TEST}`, { Name: task })], BATCH);
  const [address] = await job.prints(/^unix:.*(?=\n)/, { task });
  expect(Buffer.byteLength(new URL(address).pathname)).toBeLessThan(104);
  expect(statSync(new URL(address).pathname).ino).toBe(statSync(job.taskApiSocket(task)).ino);
  expect(await job.askTaskApi('/', task)).toBe('asked for /');
  job.proceed();
  await job.becomes('complete');
  expect(existsSync(dirname(new URL(address).pathname))).toBe(false);
  await expect(job.askTaskApi('/', task)).rejects.toThrow(/ECONNREFUSED|ENOENT/);
});
