import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, copyFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Api } from '../../src/client/api/api.ts';
import { remoteEndpoint, socketEndpoint } from '../../src/client/api/endpoint.ts';
import { currentHome } from '../../src/client/local/home.ts';
import { isListening } from '../../src/client/local/start-agent.ts';
import { type AgentEnvironment, LOCAL_ROUTES } from '../../src/model/cluster/local-cluster.ts';
import { descendantsOf, killAll } from '../../test/interop/support/leftovers.ts';
import { NomadCluster, type NomadOptions } from '../../test/interop/support/nomad-cluster.ts';
import { findNomad, nomadEnvironment } from '../../test/interop/support/nomad-program.ts';
import { cleanEnvironment } from '../../test/support/cli.ts';
import { freePort } from '../../test/support/ports.ts';
import { makeFolder, removeFolder } from '../../test/support/temporary-folder.ts';

const run = promisify(execFile);
const KNOCK_EVERY_MS = 5;

/** A cluster of one node. All its processes are beneath this one. */
export interface Cluster {
  /** Resolves with its HTTP API on loopback, once the node is ready. */
  start(): Promise<Api>;
  /** Runs its own CLI to the end, and fails if that does. */
  cli(...words: string[]): Promise<unknown>;
  /** Leaves nothing behind, even after a start that failed. */
  stop(): Promise<void>;
}

export const CONTESTANTS = {
  nomadish,
  'nomad-dev': () => nomad({}),
  'nomad-disk': () => nomad({ clients: 1 }),
} satisfies Record<string, () => Cluster>;

export type Contestant = keyof typeof CONTESTANTS;

function nomad(options: NomadOptions): Cluster {
  const cluster = new NomadCluster(options);
  return {
    start: async () => (await cluster.start()).api,
    cli: (...words) => run(findNomad(), words, { env: { ...nomadEnvironment(), ...cluster.env } }),
    stop: () => cluster.stop(),
  };
}

/** The room that Nomad's node is given. All else is as a user finds it, ACLs and durability included. */
const CONFIG = resolve('bench/versus/agent.hcl');
const PROGRAM = resolve('bin/run.js');

let copyOfNode: string | undefined;

/** PSS divides a page among those who map it, so with this process's Node the agent would be charged for half. */
function privateNode(): string {
  if (copyOfNode) return copyOfNode;
  const folder = makeFolder();
  process.on('exit', () => removeFolder(folder));
  copyOfNode = join(folder, 'node');
  // Written in one piece, it would be mapped in huge pages, and take 22 MB more than an installed Node does.
  copyFileSync(process.execPath, copyOfNode);
  // Flushed now, or the agent's first commit would wait for it.
  appendFileSync(copyOfNode, '', { flush: true });
  return copyOfNode;
}

function nomadish(): Cluster {
  const folder = makeFolder();
  const home = currentHome(join(folder, 'home'));
  const env = { ...cleanEnvironment(), NOMADISH_HOME: home.folder };
  const node = privateNode();
  let kill = async (): Promise<unknown> => undefined;
  return {
    async start() {
      const words = [PROGRAM, 'agent', '-config', CONFIG, '-port', String(await freePort())];
      const agent = spawn(node, words, { env, stdio: ['ignore', 'ignore', 'inherit'] });
      const ended = once(agent, 'exit');
      kill = () => {
        // Stopped first, so that it starts nothing after the count.
        if (agent.pid && agent.kill('SIGSTOP')) killAll([...descendantsOf(agent.pid), agent.pid]);
        return ended;
      };
      while (!(await isListening(home))) {
        if (agent.exitCode !== null || agent.signalCode !== null) throw new Error('The agent did not start.');
        await sleep(KNOCK_EVERY_MS);
      }
      const owner = new Api(socketEndpoint(home));
      const { NOMAD_ADDR = '', NOMAD_TOKEN } = await owner.get<AgentEnvironment>(`${LOCAL_ROUTES}/environment`);
      return new Api(remoteEndpoint(NOMAD_ADDR, NOMAD_TOKEN));
    },
    cli: (...words) => run(node, [PROGRAM, ...words], { env }),
    async stop() {
      await kill();
      removeFolder(folder);
    },
  };
}
