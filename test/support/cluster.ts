import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { Api } from '../../src/client/api/api.ts';
import { socketEndpoint } from '../../src/client/api/endpoint.ts';
import { currentHome } from '../../src/client/local/home.ts';
import { NomadCluster } from '../interop/support/nomad-cluster.ts';
import { runNomad } from '../interop/support/nomad-program.ts';
import { type CliOptions, runCli } from './cli.ts';
import { pairing } from './pairing.ts';
import { freePort } from './ports.ts';
import { makeFolder, removeFolder } from './temporary-folder.ts';

/** A local cluster in a temporary home, driven from outside through the built CLI and the owner's socket. */
export class TestCluster {
  folder = makeFolder();
  home;
  api;
  options: CliOptions;
  protected run = runCli;
  #files = 0;

  constructor({ homeName = 'home', ...options }: CliOptions & { homeName?: string } = {}) {
    this.home = currentHome(join(this.folder, homeName));
    this.api = new Api(socketEndpoint(this.home));
    this.options = { cwd: this.folder, ...options, env: { NOMADISH_HOME: this.home.folder, ...options.env } };
  }

  async up(nodes: number) {
    await this.ok('cluster', 'up', '-nodes', String(nodes));
  }

  /** Like `cli`, with standard input or more variables. */
  cliWith(options: CliOptions, ...args: string[]) {
    return this.run(args, { ...this.options, ...options, env: { ...this.options.env, ...options.env } });
  }

  cli = (...args: string[]) => this.run(args, this.options);

  /** Like `cli`, for a command that must succeed. Gives its standard output. */
  async ok(...args: string[]) {
    const { code, stdout, text } = await this.cli(...args);
    expect(code, `${args.join(' ')}\n${text}`).toBe(0);
    return stdout;
  }

  /** Writes a file where the commands run, and gives its name. */
  file(text: string, name = `job${++this.#files}.nomad.hcl`) {
    writeFileSync(join(this.folder, name), text);
    return name;
  }

  /** A line of shell that holds a task until `file` has written that name. */
  untilFile = (name: string) => `until [ -e ${join(this.folder, name)} ]; do sleep 0.02; done`;

  submit = (hcl: string) => this.ok('job', 'run', '-detach', this.file(hcl));

  allocations = (job: string) => this.api.get(`/v1/job/${encodeURIComponent(job)}/allocations`);

  /** Waits until exactly `count` of the job's allocations run, all of them wanted, and gives them. */
  async running(job: string, count = 1) {
    let running;
    const wishes = async () => {
      running = (await this.allocations(job)).filter((each) => each.ClientStatus === 'running');
      return running.map((each) => each.DesiredStatus);
    };
    await expect.poll(wishes).toEqual(Array(count).fill('run'));
    return running;
  }

  /** Ends the agent with SIGKILL. */
  async crash() {
    const { Pid } = await this.api.get('/v1/nomadish/agent');
    process.kill(Pid, 'SIGKILL');
    await expect.poll(() => this.api.get('/v1/status/leader').catch((error) => error.code)).toBe('unavailable');
  }

  async destroy() {
    await this.ok('cluster', 'destroy', '-yes');
    removeFolder(this.folder);
  }
}

/** Our CLI on a cluster of Nomad's. It has ACLs, as ours does. */
class WithNomadsAgent extends TestCluster {
  #nomad: NomadCluster;

  override async up(nodes: number) {
    this.#nomad = new NomadCluster({ acl: true, clients: nodes > 1 ? nodes : undefined });
    const { api, env } = await this.#nomad.start();
    this.api = api;
    Object.assign(this.options.env, env);
  }

  override async destroy() {
    await this.#nomad?.stop();
    removeFolder(this.folder);
  }
}

/** Nomad's CLI on a local cluster, which our own starts and ends. */
export class WithNomadsCli extends TestCluster {
  override async up(nodes: number) {
    await this.ok('cluster', 'up', '-nodes', String(nodes), '-port', String(await freePort()));
    const { NOMAD_ADDR, NOMAD_TOKEN } = JSON.parse(await this.ok('cluster', 'env', '-json'));
    Object.assign(this.options.env, { NOMAD_ADDR, NOMAD_TOKEN });
    this.run = runNomad;
  }

  override destroy() {
    this.run = runCli;
    return super.destroy();
  }
}

function pairedCluster() {
  if (pairing.agent === 'nomad') return new WithNomadsAgent();
  return pairing.cli === 'nomad' ? new WithNomadsCli() : new TestCluster();
}

/** A cluster for one test. No agent runs until a command starts it. */
export function coldCluster(options?: ConstructorParameters<typeof TestCluster>[0]) {
  const cluster = new TestCluster(options);
  onTestFinished(() => cluster.destroy());
  return cluster;
}

/** One running cluster for all the tests of a file, with the CLI and the agent of the project's `pairing`. */
export function useCluster({ nodes = 1 } = {}) {
  const cluster = pairedCluster();
  beforeAll(() => cluster.up(nodes));
  afterAll(() => cluster.destroy());
  return cluster;
}

/** A raw_exec task that runs a shell script. `more` is further HCL for the task block. */
export const shellTask = (name: string, script: string, more = '') => `
  task "${name}" {
    driver = "raw_exec"
    config {
      command = "/bin/sh"
      args    = ["-c", ${JSON.stringify(script)}]
    }
    resources {
      cpu    = 10
      memory = 32
    }
    ${more}
  }
`;

/** A template block that is quick to follow a change. `more` is further HCL for it. */
export const template = (data: string, more = '', destination = 'local/out') => `
  template {
    data        = ${JSON.stringify(data)}
    destination = "${destination}"
    splay       = "1ms"
    wait {
      min = "5ms"
      max = "20ms"
    }
    ${more}
  }`;
