import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shellTask, useCluster } from '../support/cluster.ts';
import { inTerminal } from '../support/terminal.ts';

const cluster = useCluster();

const SITE = `require('node:http').createServer((request, response) =>
  response.writeHead(request.url === '/ok' ? 200 : 503).end('no database')
).listen(process.env.NOMAD_PORT_http, process.env.NOMAD_IP_http)`;

const siteChecking = (path: string, deadlineMs: number) =>
  cluster.file(`job "site" {
    group "g" {
      update {
        min_healthy_time  = "100ms"
        healthy_deadline  = "${deadlineMs}ms"
        progress_deadline = "${deadlineMs + 100}ms"
        auto_revert       = true
      }
      network {
        port "http" {}
      }
      service {
        name     = "site"
        provider = "nomad"
        port     = "http"
        check {
          name     = "ready"
          type     = "http"
          path     = "${path}"
          interval = "1s"
          timeout  = "1s"
        }
      }
      ${shellTask('t', `exec ${process.execPath} ${join(cluster.folder, cluster.file(SITE, 'site.cjs'))}`, 'kill_timeout = "1s"')}
    }
  }`);

test('a passing check is listed, and a rollout that a check fails ends with its output', async () => {
  await cluster.ok('job', 'run', siteChecking('/ok', 30_000));
  expect(await cluster.ok('alloc', 'checks', 'site')).toMatch(/Name += ready\n.*Status += success\nStatusCode = 200/s);

  const { code, stdout, stderr } = await cluster.cli('job', 'run', siteChecking('/broken', 2000));
  const cause = /Check "ready" of service "site" in site.g\[0\] fails with HTTP status 503.\n *\| no database/;
  expect(code).toBe(1);
  expect(stdout).toMatch(cause);
  expect(stderr).toMatch(cause);

  const status = await cluster.ok('alloc', 'status', 'site');
  expect(status).toMatch(/site +\(group\) +ready +healthiness +\w+/);
  expect(status).toMatch(/Alloc Unhealthy +Check "ready" .*: no database/);
});

test('a check that fails after its deployment shows in job status, alloc status and the dashboard', async () => {
  const complaint = join(cluster.folder, 'complaint');
  const service = `service {
    name = "queue"
    check {
      name     = "room"
      type     = "script"
      command  = "/bin/sh"
      args     = ["-c", "if grep -s . ${complaint}; then exit 2; fi"]
      interval = "1s"
      timeout  = "1m"
    }
  }`;
  const task = shellTask('t', 'exec sleep 600', service);
  await cluster.ok('job', 'run', cluster.file(`job "queue" {\nupdate {\nmin_healthy_time = "1ms"\n}\n${task}\n}`));
  cluster.file('it is full', 'complaint');
  await expect.poll(async () => (await cluster.allocations('queue'))[0].Health.Status).toBe('unhealthy');

  const [job, allocation, dashboard] = await Promise.all([
    cluster.ok('job', 'status', 'queue'),
    cluster.ok('alloc', 'status', 'queue'),
    cluster.ok('dashboard'),
  ]);
  expect(job).toMatch(/Check "room" of service "queue" has been failing for \w+: .*it is full\n.*running +unhealthy/s);
  expect(allocation).toMatch(/\nHealth += unhealthy\n.*Deployment Health += healthy\n.*\n\| .*it is full\n/s);
  expect(allocation).toMatch(/Health Changed +Check "room" .* from passing to critical: .*it is full/);
  expect(dashboard).toMatch(/queue.t\[0\] .* unhealthy .*room: .*it is full/);
});

test('a job restarts in batches, in place or anew, and stops at a task that does not come back', async () => {
  const program = join(cluster.folder, 'sh');
  symlinkSync('/bin/sh', program);
  const file = cluster.file(`job "pair" {
    group "g" {
      count = 2
      update {
        min_healthy_time = "1ms"
      }
      ${shellTask('t', 'exec sleep 600').replace('/bin/sh', program)}
    }
  }`);
  const restarts = async () => (await cluster.running('pair', 2)).map(({ TaskStates }) => TaskStates.t.Restarts).sort();
  await cluster.ok('job', 'run', file);
  await cluster.ok('alloc', 'restart', 'pair.g[1]', 't');
  expect(await restarts()).toEqual([0, 1]);
  expect(await cluster.ok('job', 'restart', '-batch-wait', '10ms', '-task', 't', 'pair')).toMatch(
    /g\[0\]: restarted\nWaiting 10ms.*g\[1\]: restarted\nRestarted 2 of 2/s,
  );
  expect(await restarts()).toEqual([1, 2]);
  await cluster.ok('job', 'restart', '-reschedule', '-batch-size', '100%', 'pair');
  expect(await restarts()).toEqual([0, 0]);

  const asking = inTerminal(['job', 'restart', '-batch-wait', 'ask', 'pair'], cluster.options);
  await asking.answer('Go on with the next batch on the local cluster?', 'n');
  expect([await asking.exited, await restarts()]).toEqual([1, [0, 1]]);

  rmSync(program);
  const { code, text } = await cluster.cli('job', 'restart', 'pair');
  expect(code).toBe(1);
  expect(text).toMatch(/g\[0\]: Task "t" did not come up: .*sh/);
  expect(text).not.toContain('Batch 2');
});

test('a job is not restarted during its rollout', async () => {
  await cluster.submit(`job "slow" {\n${shellTask('t', 'exec sleep 600')}\n}`);
  await cluster.running('slow');
  const { code, stderr } = await cluster.cli('job', 'restart', 'slow');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/while its deployment \w+ is running/)]);
});

test.for(['batch', 'system'])('a %s job is rescheduled though it has no attempt to spend', async (type) => {
  const policy = type === 'batch' ? 'reschedule {\nattempts = 0\n}' : 'update {\nmin_healthy_time = "1ms"\n}';
  const group = `group "g" {\n${policy}\n${shellTask('t', 'exec sleep 600')}\n}`;
  await cluster.ok('job', 'run', cluster.file(`job "${type}" {\ntype = "${type}"\n${group}\n}`));
  const [before] = await cluster.running(type);
  await cluster.ok('job', 'restart', '-reschedule', type);
  expect((await cluster.running(type))[0].ID).not.toBe(before.ID);
});
