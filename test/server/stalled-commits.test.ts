import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { listenOnPort } from '../../src/agent/listeners/listeners.ts';
import { socketGate } from '../../src/http/gate.ts';
import { apiHandler } from '../../src/http/handler.ts';
import { allRoutes } from '../../src/http/routes.ts';
import { schedule } from '../../src/scheduler/schedule.ts';
import { registerJob } from '../../src/server/jobs/jobs.ts';
import { MOST_WAITING_EVALUATIONS } from '../../src/server/scheduling/evaluations.ts';
import { writtenJob } from '../support/jobs.ts';
import { type ServerRig, serverRig } from '../support/server-rig.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

vi.mock('../../src/scheduler/schedule.ts', { spy: true });

async function serve(rig: ServerRig) {
  const routes = allRoutes({ name: 'test', datacenter: 'dc1', address: () => ({ host: '127.0.0.1', port: 4646 }) }, {});
  const { port, close } = await listenOnPort('127.0.0.1', [0], apiHandler(rig.server, routes)(socketGate));
  onTestFinished(close);
  return (path, body?) =>
    fetch(`http://127.0.0.1:${port}${path}`, {
      method: body ? 'POST' : 'GET',
      body: JSON.stringify(body),
      headers: { Connection: 'close' },
      signal: AbortSignal.timeout(10_000),
    });
}

const submit = (rig: ServerRig, id: string, options = {}) => registerJob(rig.server, { job: writtenJob(id, options) });
const outcomes = (rig: ServerRig, id: string) =>
  rig.evaluations(id).map(({ Status, StatusDescription }) => [Status, StatusDescription]);

describe('a stalled or failed commit never wedges scheduling', () => {
  test('with the database locked from outside, a writer is told within 10 s, reads go on, and work resumes', async () => {
    const file = join(temporaryFolder(), 'state.db');
    const rig = await serverRig({ a: {} }, { file });
    const call = await serve(rig);
    await rig.run('web', { count: 2 });
    await rig.wait('11s');
    await rig.run('web', { count: 2, release: '2' });

    const intruder = new Database(file).exec('BEGIN IMMEDIATE');
    onTestFinished(() => void intruder.close());
    const rolloutFallsDue = rig.wait('10s');
    let isAnswered = false;
    const write = call('/v1/jobs', { Job: writtenJob('late') }).finally(() => {
      isAnswered = true;
    });
    const names = async () => (await (await call('/v1/jobs')).json()).map(({ ID }) => ID);
    expect([await names(), await names(), isAnswered]).toEqual([['web'], ['web'], false]);
    const refusal = await write;
    expect([refusal.status, await refusal.text()]).toEqual([503, expect.stringContaining('has the database locked')]);
    await rolloutFallsDue;
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a', 'web.app[1] v0 running on a']);
    expect(rig.logged.splice(0)).toEqual([expect.stringMatching(/deployment loop failed.*database locked/)]);

    intruder.close();
    await rig.wait('1s');
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a', 'web.app[1] v1 running on a']);
    expect(await names()).toEqual(['web']);
    expect((await call('/v1/jobs', { Job: writtenJob('late') })).status).toBe(200);
  });

  test('an evaluation whose plan meets a full disk keeps its turn', async () => {
    const rig = await serverRig();
    rig.server.stopLoops();
    await submit(rig, 'web', { count: 50 });
    rig.database.pragma(`max_page_count = ${rig.database.pragma('page_count', { simple: true })}`);
    await rig.restart();
    await rig.wait('5s');
    expect(outcomes(rig, 'web')).toEqual([['pending', undefined]]);
    expect(rig.logged.splice(0)).toEqual([expect.stringMatching(/evaluation loop failed.*disk is full/)]);
    rig.database.pragma('max_page_count = 100000');
    await rig.wait('1s');
    expect(rig.unended('web')).toHaveLength(50);
  });

  const refuse = (event: string) => (rig: ServerRig) =>
    rig.database.exec(`CREATE TRIGGER fault BEFORE ${event} BEGIN SELECT RAISE(ABORT, 'a bug'); END`);

  test.each([
    [
      'in the scheduler',
      () =>
        vi.mocked(schedule).mockImplementationOnce(() => {
          throw new Error('a bug');
        }),
    ],
    ['while its plan is stored', refuse("INSERT ON allocations WHEN NEW.job = 'default/bad'")],
    [
      'while what follows from its plan is stored',
      refuse("UPDATE ON jobs WHEN NEW.key = 'default/bad' AND NEW.body ->> 'Status' = 'running'"),
    ],
  ])('an evaluation that throws %s fails alone', async (_, plantFault) => {
    const rig = await serverRig();
    plantFault(rig);
    await rig.settled(Promise.all([submit(rig, 'bad'), submit(rig, 'good')]));
    expect(rig.unended('good')).toEqual(['good.app[0] v0 running on a']);
    expect([outcomes(rig, 'bad'), rig.allocations('bad')]).toEqual([[['failed', 'the scheduler failed: a bug']], []]);
    await rig.wait('1m');
    expect(rig.logged.splice(0)).toEqual([expect.stringMatching(/^Evaluation \S+ of job "bad" failed .*a bug/)]);

    rig.database.exec('DROP TRIGGER IF EXISTS fault');
    await rig.run('bad');
    expect(rig.unended('bad')).toEqual(['bad.app[0] v0 running on a']);
  });

  test("a job's pending evaluations are bounded, and it keeps its turn and its delayed retry", async () => {
    const rig = await serverRig();
    rig.behaviour.crashes = () => true;
    await rig.run('web');
    rig.behaviour.crashes = undefined;
    rig.server.stopLoops();
    const answers = await Promise.all(Array.from({ length: 100 }, () => submit(rig, 'web')));
    const waiting = rig.evaluations('web').filter(({ Status, WaitUntil }) => Status === 'pending' && !WaitUntil);
    expect(waiting).toHaveLength(MOST_WAITING_EVALUATIONS);
    expect([waiting[0].ID, waiting.at(-1).ID]).toEqual([answers[0].EvalID, answers.at(-1).EvalID]);
    await rig.restart();
    await rig.wait('31s');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  });
});
