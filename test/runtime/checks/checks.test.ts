import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { HOUR, MILLISECOND } from '../../../src/base/time.ts';
import { failureOf } from '../../../src/model/allocations/task-failure.ts';
import { causesOfFailure } from '../../../src/render/allocations/task-events.ts';
import { standingAfter } from '../../../src/runtime/checks/thresholds.ts';
import { killTasksOf } from '../../../src/runtime/stopped-node.ts';
import { listening } from '../../support/ports.ts';
import { jobOf, NODE, restarts, shell } from '../support/allocations.ts';
import { probe, serviceWith } from '../support/probes.ts';
import { testNode } from '../support/test-node.ts';

/** Answers with the status that the path names, or else with `site.status`. `?to=` is the Location. */
async function testSite(create = createServer) {
  const site = { status: 200, requests: [], port: 0, server: undefined, mayAnswer: undefined };
  site.server = create(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://site');
    const { method, url, headers, socket } = request;
    site.requests.push({ method, url, headers, name: socket.servername, body: await text(request) });
    if (pathname === '/hang') return;
    await site.mayAnswer;
    const location = pathname === '/loop' ? '/loop' : searchParams.get('to');
    response.writeHead(
      pathname === '/loop' ? 302 : Number(pathname.slice(1)) || site.status,
      location ? { location } : {},
    );
    if (pathname === '/endless') response.write('x'.repeat(9000));
    else response.end('the body');
  });
  site.port = (await listening(site.server)).port;
  return site;
}

describe('a probe', () => {
  test.for([
    ['/200', 'passing', 'passing'],
    ['/204', 'passing', 'passing'],
    ['/302', 'passing', 'critical'],
    ['/302?to=/201', 'passing', 'passing'],
    ['/302?to=/500', 'critical', 'critical'],
    ['/loop', 'critical', 'critical'],
    ['/404', 'critical', 'critical'],
    ['/429', 'critical', 'warning'],
  ])('of %s is %s for Nomad and %s for Consul', async ([Path, ...expected]) => {
    const site = await testSite();
    const findings = [await probe(site, { Path }), await probe(site, { Path }, 'consul')];
    expect(findings.map(({ status }) => status)).toEqual(expected);
  });

  test('names the status of an answer that is empty', async () => {
    expect((await probe(await testSite(), { Path: '/503', Method: 'HEAD' })).output).toBe('HTTP status 503');
  });

  test('sends its method, headers and body, and after a redirect only what belongs there', async () => {
    const [site, other] = [await testSite(), await testSite()];
    const Header = { Host: ['shop'], Authorization: ['secret'], 'X-Two': ['1', '2'] };
    await probe(site, { Path: `307?to=/303?to=http://127.0.0.1:${other.port}/`, Method: 'post', Body: 'é', Header });
    const whole = { method: 'POST', body: 'é', headers: { host: 'shop', authorization: 'secret', 'x-two': '1, 2' } };
    expect(site.requests).toMatchObject([whole, whole]);
    expect(other.requests).toMatchObject([{ method: 'GET', body: '', headers: { 'x-two': '1, 2' } }]);
    expect(other.requests[0].headers).not.toHaveProperty('authorization');
  });

  test('says why it failed, in bounded time and space', async () => {
    const site = await testSite();
    site.status = 500;
    expect((await probe(site, { Path: '/endless' })).output).toBe('x'.repeat(3072));
    expect((await probe(site, { Path: '/hang', Timeout: 30 * MILLISECOND })).output).toBe(
      `127.0.0.1:${site.port}/hang: no answer within 30ms`,
    );
    expect((await probe(site, { Header: { 'bad name': ['x'] } })).output).toContain('bad name');
    expect(await probe(site, { Type: 'tcp' })).toEqual({ status: 'passing', output: 'nomad: tcp ok' });
    site.server.close();
    expect(await probe(site, { Type: 'tcp', Path: '' })).toEqual({
      status: 'critical',
      output: `127.0.0.1:${site.port}: connection refused`,
      isUnanswered: true,
    });
  });

  test('verifies a certificate unless told not to', async () => {
    const options = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=shop -keyout -'.split(' ');
    const pem = execFileSync('openssl', ['req', ...options], { stdio: 'pipe' });
    const site = await testSite((answer) => createTlsServer({ key: pem, cert: pem }, answer));
    expect((await probe(site, { Protocol: 'https' })).output).toMatch(/self.signed certificate/);
    const trusting = { Protocol: 'https', TLSSkipVerify: true, TLSServerName: 'shop' };
    expect((await probe(site, trusting, 'consul')).status).toBe('passing');
    expect(site.requests).toMatchObject([{ name: 'shop' }]);
  });
});

test.for([
  [[0, 0, 0], 'pcp', 'pcp'],
  [[2, 0, 0], 'cpcpp', 'ccccp'],
  [[0, 3, 0], 'ccpccc', 'pppppc'],
  [[0, 3, 2], 'cccc', 'pwcc'],
  [[2, 3, 1], 'cccpcp', 'wwcccc'],
] as const)('with thresholds %o, a passing check that finds %s is %s', ([thresholds, findings, expected]) => {
  const [SuccessBeforePassing, FailuresBeforeCritical, FailuresBeforeWarning] = thresholds;
  const limits = { SuccessBeforePassing, FailuresBeforeCritical, FailuresBeforeWarning };
  let standing = { status: 'passing', successes: 0, failures: 0 };
  const statuses = [...findings].map((letter) => {
    standing = standingAfter(standing, letter === 'p' ? 'passing' : 'critical', limits);
    return standing.status[0];
  });
  expect(statuses.join('')).toBe(expected);
});

describe.for(['group', 'task'])('the check of a %s', (level) => {
  const partsOf = (check: object) => {
    const Services = [serviceWith(check)];
    const group = { RestartPolicy: restarts(1), ...(level === 'group' && { Services }) };
    return { tasks: [shell('exec sleep 600', level === 'task' ? { Services } : {})], group };
  };

  async function watched(site, check = {}) {
    const node = await testNode();
    const { tasks, group } = partsOf(check);
    const job = node.assign(tasks, {
      group,
      ports: [{ Label: 'http', HostIP: '127.0.0.1', Value: site.port, IgnoreCollision: true }],
    });
    const statusIn = ({ Checks }) => Object.values(Checks ?? {}).map(({ Status }) => Status)[0];
    const turns = (status: string) => expect.poll(() => statusIn(job.current())).toBe(status);
    const probes = async (count: number) => {
      const wanted = site.requests.length + count;
      await expect.poll(() => site.requests.length).toBeGreaterThanOrEqual(wanted);
    };
    return { node, job, statusIn, turns, probes };
  }

  test('is reported when its status changes and at no other time, even by a new agent', async () => {
    const site = await testSite();
    const { node, job, statusIn, turns, probes } = await watched(site, { Path: `/at/\${NOMAD_ALLOC_INDEX}` });
    await job.becomes('running');
    await turns('passing');
    const [reported, { Checks }] = [job.reports().length, job.current()];
    await probes(5);
    expect(job.reports()).toHaveLength(reported);
    expect(site.requests[0].url).toBe('/at/3');

    node.close();
    await node.open();
    await probes(3);
    await expect.poll(() => job.reports().length).toBeGreaterThan(reported);
    for (const report of job.reports().slice(reported)) expect(report.Checks).toEqual(Checks);

    site.status = 503;
    await turns('critical');
    expect(Object.values(node.runner.allocationChecks(job.current()))).toMatchObject([
      { Check: 'alive', Service: 'web', Group: 'web.app[3]', Status: 'failure', StatusCode: 503, Output: 'the body' },
    ]);
    job.stop();
    await job.becomes('complete');
    expect(statusIn(job.current())).toBeUndefined();
  });

  test('passes as soon as the task listens, whatever its interval, and does not fail before', async () => {
    const site = await testSite();
    await once(site.server.close(), 'close');
    const { node, job, statusIn, turns } = await watched(site, { Interval: HOUR });
    const output = () => Object.values(node.runner.allocationChecks(job.current()))[0]?.Output;
    await expect.poll(output).toContain('connection refused');
    site.server.listen(site.port, '127.0.0.1');
    await turns('passing');
    expect(job.reports().map(statusIn)).not.toContain('critical');
  });

  test('restarts the task by check_restart, until its attempts are used', async () => {
    const site = await testSite();
    const { job, statusIn } = await watched(site, { Path: '/500', CheckRestart: { Limit: 2, Grace: MILLISECOND } });
    // An answer that came before the first report would share it, and the check would never be seen pending.
    site.mayAnswer = job.becomes('running');
    await site.mayAnswer;
    await job.becomes('failed');
    expect(job.state().Restarts).toBe(1);
    expect(job.eventTypes().slice(-3)).toEqual(['Restart Signaled', 'Terminated', 'Not Restarting']);
    expect(job.event('Restart Signaled').DisplayMessage).toBe('healthcheck: check "alive" unhealthy');
    const blamed = [failureOf(job.state()), causesOfFailure(job.current().TaskStates)[0].event];
    expect(blamed.map(({ Type }) => Type)).toEqual(['Restart Signaled', 'Restart Signaled']);
    // Neither a start nor the way to a restart leaves it with no check, which would pass for healthy.
    const whileRunning = job.reports().filter(({ TaskStates }) => TaskStates.main.State === 'running');
    expect(new Set(whileRunning.map(statusIn))).toEqual(new Set(['pending', 'critical']));
  });

  test('begins anew if its task has not run on', async () => {
    const site = await testSite();
    const { node, job, statusIn, turns } = await watched(site, { FailuresBeforeCritical: 1000 });
    await job.becomes('running');
    await turns('passing');
    node.close();
    await killTasksOf(node.machine, NODE);
    site.status = 503;
    const reported = job.reports().length;
    await node.open();
    await turns('pending');
    expect(job.reports().slice(reported).map(statusIn)).not.toContain('passing');
  });

  test('restarts nothing within its grace', async () => {
    const { job, probes } = await watched(await testSite(), { Path: '/500', CheckRestart: { Limit: 1, Grace: HOUR } });
    await job.becomes('running');
    await probes(5);
    expect(job.eventTypes()).not.toContain('Restart Signaled');
  });

  test('is replaced by an update in place', async () => {
    const { job, turns } = await watched(await testSite());
    await turns('passing');
    const { tasks, group } = partsOf({ Path: '/500' });
    job.change({ Job: jobOf(tasks, { group }) });
    await turns('critical');
    expect(Object.keys(job.current().Checks)).toHaveLength(1);
  });
});
