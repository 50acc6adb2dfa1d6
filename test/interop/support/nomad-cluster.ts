import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll } from 'vitest';
import { Api, route } from '../../../src/client/api/api.ts';
import { remoteEndpoint } from '../../../src/client/api/endpoint.ts';
import { makeAuthority } from '../../support/certificates.ts';
import { freePort } from '../../support/ports.ts';
import { makeFolder, removeFolder } from '../../support/temporary-folder.ts';
import { unmountBeneath } from './leftovers.ts';
import { NomadAgent } from './nomad-agent.ts';
import { tlsConfig } from './nomad-config.ts';

const START_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 10_000;

export interface NomadOptions {
  /** A server and this many clients, `node1` and so on. Without it, one `-dev` process is both, and is named `node1`. */
  clients?: number;
  /** The management token is then `token`. */
  acl?: boolean;
  /** HTTPS, with a certificate asked of callers too. */
  tls?: boolean;
  /** Further HCL for every agent, or for the one of that name. */
  config?: string | ((name: string) => string);
}

/** A real Nomad cluster on free ports of loopback. All but `folder` is set by `start`. */
export class NomadCluster {
  folder = makeFolder();
  address: string;
  token: string | undefined;
  api: Api;
  /** What a CLI needs to reach it: `NOMAD_ADDR`, and the token and certificates if there are any. */
  env: Record<string, string> = {};
  /** By name. The first is the server. */
  agents = new Map<string, NomadAgent>();
  #options: NomadOptions;
  #sharedConfigs: string[] = [];

  constructor(options: NomadOptions = {}) {
    this.#options = options;
  }

  /** Resolves once every node is ready. */
  async start() {
    const { clients, acl, tls } = this.#options;
    const isDev = clients === undefined;
    if (tls) this.#secure();
    const server = await this.#launch(isDev ? 'node1' : 'server', { isServer: true, isClient: isDev });
    this.address = `${tls ? 'https' : 'http'}://127.0.0.1:${server.settings.ports.http}`;
    this.env.NOMAD_ADDR = this.address;
    this.api = this.apiWith(undefined);
    // A client that registers before the keyring exists backs off for 15 s or more.
    await this.#await('keyring', async () => (await this.api.get('/.well-known/jwks.json')).keys.length > 0);
    if (acl) {
      this.token = (await this.api.put('/v1/acl/bootstrap', {})).SecretID;
      this.env.NOMAD_TOKEN = this.token;
      this.api = this.apiWith(this.token);
    }
    for (let n = 1; n <= (clients ?? 0); n++) await this.#launch(`node${n}`, { isServer: false, isClient: true });
    const readyNodes = async () => (await this.api.get('/v1/nodes')).filter((node) => node.Status === 'ready');
    await this.#await('ready nodes', async () => (await readyNodes()).length === (clients ?? 1));
    return this;
  }

  apiWith(token: string | undefined) {
    const { NOMAD_CACERT: caFile, NOMAD_CLIENT_CERT: certificateFile, NOMAD_CLIENT_KEY: keyFile } = this.env;
    return new Api(remoteEndpoint(this.address, token, { caFile, certificateFile, keyFile }));
  }

  /** Leaves no process, mount or file, even after a start that failed. */
  async stop() {
    if (this.api && [...this.agents.values()].every((agent) => agent.isRunning)) {
      // Only a task that Nomad stops has its cgroup removed. Whatever is left is killed.
      await this.#stopJobs().catch(() => {});
    }
    await Promise.all([...this.agents.values()].map((agent) => agent.kill()));
    unmountBeneath(this.folder);
    removeFolder(this.folder);
  }

  #secure() {
    const { caFile, issue } = makeAuthority(this.folder);
    const names = 'IP:127.0.0.1,DNS:localhost,DNS:server.global.nomad,DNS:client.global.nomad';
    this.#sharedConfigs.push(tlsConfig(caFile, issue('agent', `subjectAltName=${names}`)));
    const { certificateFile, keyFile } = issue('cli');
    this.env = { NOMAD_CACERT: caFile, NOMAD_CLIENT_CERT: certificateFile, NOMAD_CLIENT_KEY: keyFile };
  }

  async #launch(name: string, roles: { isServer: boolean; isClient: boolean }) {
    const { acl = false, config = '' } = this.#options;
    const [http, rpc, serf] = await Promise.all([freePort(), freePort(), freePort()]);
    const [server] = this.agents.values();
    const serverRpcPort = server?.settings.ports.rpc ?? rpc;
    const settings = {
      name,
      dataDir: `${this.folder}/${name}`,
      ports: { http, rpc, serf },
      serverRpcPort,
      acl,
      ...roles,
    };
    const own = typeof config === 'string' ? config : config(name);
    const agent = new NomadAgent(this.folder, settings, [...this.#sharedConfigs, own].filter(Boolean));
    this.agents.set(name, agent);
    await agent.start();
    return agent;
  }

  async #stopJobs() {
    for (const { ID, Namespace } of await this.api.get('/v1/jobs', { namespace: '*' })) {
      await this.api.delete(route`/v1/job/${ID}`, { namespace: Namespace, no_shutdown_delay: true });
    }
    const running = () => this.api.get('/v1/allocations', { namespace: '*', filter: 'ClientStatus == "running"' });
    await this.#await('end of its tasks', async () => (await running()).length === 0, STOP_TIMEOUT_MS);
  }

  async #await(what: string, isSo: () => Promise<boolean>, timeoutMs = START_TIMEOUT_MS) {
    const deadline = Date.now() + timeoutMs;
    const agents = [...this.agents.values()];
    while (!(await isSo().catch(() => false))) {
      if (Date.now() > deadline || agents.some((agent) => !agent.isRunning)) {
        throw new Error(`Gave up waiting for Nomad's ${what}.\n${agents.map((agent) => agent.log).join('\n')}`);
      }
      await sleep(50);
    }
  }
}

/** One running Nomad cluster for all the tests of a file or a `describe`. */
export function useNomad(options?: NomadOptions) {
  const nomad = new NomadCluster(options);
  beforeAll(async () => void (await nomad.start()));
  afterAll(() => nomad.stop());
  return nomad;
}
