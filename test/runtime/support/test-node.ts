import { once } from 'node:events';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, vi } from 'vitest';
import { openMachine } from '../../../src/runtime/machine.ts';
import { Firewall } from '../../../src/runtime/network/firewall.ts';
import { startNode } from '../../../src/runtime/node-runner.ts';
import { systemClock } from '../../../src/system/clock.ts';
import { thisPlatform } from '../../../src/system/platform/this-platform.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { allocationOf, NODE } from './allocations.ts';
import { FakeServer } from './fake-server.ts';

export const platform = thisPlatform();

export const isAlive = (pid: number) => platform.process(pid) !== undefined;

/** Shell for a task to wait until the test calls `proceed`. */
export const AWAIT_TEST = 'until [ -e "$NOMAD_ALLOC_DIR/go" ]; do sleep 0.02; done';

/** Shell for a task that stays, and whose pid `pidOf` finds. */
export const SERVER = 'echo $$; exec sleep 600';

export const pidOf = async (job, task = 'main') => Number((await job.prints(/\d+(?=\n$)/, { task }))[0]);

/** A real node on a temporary folder, under a fake server. Whatever it runs is stopped when the test ends. */
export async function testNode({ environment = {}, settings = {}, adapt = undefined, ...options } = {}) {
  // These nodes run in the machine's own network namespace, whose rules no test may change.
  vi.spyOn(Firewall.prototype, 'guard').mockImplementation(async (address) => address);
  // A space and a quote, since paths pass through a shell.
  const folder = join(temporaryFolder(), "the node's");
  const server = new FakeServer();
  const bugs = [];
  const log = { info() {}, warn() {}, error: (message, error) => bugs.push([message, error]) };
  const DOCKER_HOST = `unix://${folder}/no-engine.sock`;
  let isOpen = false;

  const node = {
    folder,
    server,
    machine: undefined,
    runner: undefined,

    async open(change = (machine) => machine) {
      node.machine = await openMachine({
        allocationsFolder: folder,
        clusterId: 'test',
        environment: { PATH: process.env.PATH, DOCKER_HOST, CONTAINER_HOST: DOCKER_HOST, ...environment },
        clock: systemClock,
        log,
        ...options,
      });
      node.runner = await startNode(change(node.machine), { ...NODE, ...settings }, server);
      isOpen = true;
    },

    close() {
      node.runner.close();
      node.machine.close();
      isOpen = false;
    },

    assign(tasks: object[], parts = {}, { mayStart = true, ...changes } = {}) {
      const allocation = { ...allocationOf(tasks, parts), ...changes };
      if (!mayStart) server.held.add(allocation.ID);
      server.put(allocation.ID, allocation);
      return watchAllocation(node, allocation.ID);
    },
  };

  await node.open(adapt);
  onTestFinished(async () => {
    server.beforeReport = async () => {};
    if (isOpen) node.close();
    server.allocations.clear();
    // An agent that is assigned nothing kills all that it finds.
    await node.open();
    await node.runner.stopTasks();
    node.close();
    expect(bugs).toEqual([]);
  });
  return node;
}

function watchAllocation(node, id: string) {
  const { server } = node;
  const allocation = {
    id,
    folder: join(node.folder, id),
    current: () => server.allocations.get(id),
    reports: () => server.reports.filter(({ ID }) => ID === id),
    services: () => allocation.reports().at(-1)?.Services,
    state: (task = 'main') => allocation.current().TaskStates?.[task],
    eventTypes: (task = 'main') => allocation.state(task)?.Events.map(({ Type }) => Type),
    event: (type: string, task = 'main') => allocation.state(task)?.Events.findLast(({ Type }) => Type === type),
    becomes: (status: string) => expect.poll(() => allocation.current().ClientStatus).toBe(status),
    change: (changes: object) => server.put(id, changes),
    stop: () => server.put(id, { DesiredStatus: 'stop' }),
    proceed: () => writeFileSync(join(allocation.folder, 'alloc/go'), ''),
    file: (path: string) => readFileSync(join(allocation.folder, path), 'utf8'),
    taskApiSocket: (task = 'main') => join(allocation.folder, task, 'secrets/api.sock'),

    /** It goes through a link, since the socket's own path is too long to connect to. */
    async askTaskApi(path: string, task = 'main') {
      const socketPath = join(temporaryFolder(), 'api.sock');
      symlinkSync(allocation.taskApiSocket(task), socketPath);
      const [response] = await once(get({ socketPath, path, agent: false }), 'response');
      return text(response);
    },

    async log(request = {}, signal = new AbortController().signal) {
      const whole = { task: 'main', stream: 'stdout', origin: 'start', offsetBytes: 0, follow: false, ...request };
      const chunks = [];
      for await (const { data } of node.runner.readLogs(allocation.current(), whole, signal)) chunks.push(data);
      return Buffer.concat(chunks).toString();
    },

    /** Waits until the log matches, and gives the match. */
    async prints(pattern: RegExp, request = {}) {
      await expect.poll(() => allocation.log(request)).toMatch(pattern);
      return pattern.exec(await allocation.log(request));
    },
  };
  return allocation;
}

/** `1\n2\n` and so on up to `count`. */
export const numberedLines = (count: number) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');
