// The real routes over the server's rig. Nothing here can start a process, open a socket or touch a file.

import { ServerResponse } from 'node:http';
import { Readable, Writable } from 'node:stream';
import { remember } from '../../../src/base/collections.ts';
import { socketGate } from '../../../src/http/gate.ts';
import { apiHandler } from '../../../src/http/handler.ts';
import { allRoutes } from '../../../src/http/routes.ts';
import { FakeStorage } from '../../support/fake-storage.ts';
import { buildNode } from '../../support/nodes.ts';
import { ServerRig } from '../../support/server-rig.ts';

export interface Request {
  readonly method: string;
  /** After `/v1/`. Here and in the body, a word like `$ALLOC` stands for the id of such a record. */
  readonly path: string;
  readonly body?: string;
}

/** Stands in for what only an agent or a real node can do. */
const doingNothing = (own = {}) => new Proxy(own, { get: (_, name) => own[name] ?? (async () => ({})) });

export const routes = allRoutes(
  { name: 'test', datacenter: 'dc1', address: () => ({ host: '127.0.0.1', port: 4646 }), hasAcls: true },
  doingNothing(),
  doingNothing(),
  doingNothing({ make: async (id) => `/volumes/${id}` }),
);

const TABLES = {
  ALLOC: 'allocations',
  EVAL: 'evaluations',
  DEPLOYMENT: 'deployments',
  ROLE: 'aclRoles',
  TOKEN: 'aclTokens',
  VOLUME: 'hostVolumes',
};

/** A request that is unanswered after so many turns is waiting for something, and is given up. */
const MOST_TURNS = 5;
/** Of an answer, in bytes. The rest is only counted, as it would be in another process's memory. */
const LONGEST_KEPT = 1_000_000;

export class Cluster {
  rig = new ServerRig();
  #handle = apiHandler(this.rig.server, routes)(socketGate);

  async start() {
    const controller = doingNothing({
      create: async () => ({ ExternalID: 'made', CapacityBytes: 1, Context: {}, Topologies: [] }),
      validate: async () => undefined,
    });
    const nothing = () => Readable.from([]);
    const files = () => doingNothing({ read: nothing });
    const hostUsage = async () => ({ Memory: {}, CPU: [], DiskStats: [] });
    const meta = () => ({ Static: {} });
    const allocationUsage = async () => ({ Tasks: {} });
    this.rig.access = () =>
      doingNothing({ hostUsage, allocationUsage, csiController: () => controller, readLogs: nothing, files, meta });
    this.rig.behaviour.crashes = ({ Job }) => Job.Meta?.crashes !== undefined;
    const { raw_exec } = buildNode('').Drivers;
    for (const name of ['a', 'b'])
      await this.rig.addNode(name, { Drivers: { raw_exec, docker: raw_exec, exec: raw_exec }, cores: [0, 1] });
    await this.rig.server.write('NodeRegistration', (tx) => tx.localNodes.put({ ID: 'a', Name: 'a' }));
    await Object.assign(new FakeStorage(), { rig: this.rig }).setPlugins('a', true, { SupportsCreateDelete: true });
  }

  async restart() {
    await this.rig.restart();
    this.#handle = apiHandler(this.rig.server, routes)(socketGate);
  }

  /** The status is undefined if the request waits. */
  async send({ method, path, body = '' }: Request): Promise<{ status?: number; text: string; length: number }> {
    const incoming = Object.assign(Readable.from([Buffer.from(this.#withIds(body))]), {
      method,
      url: `/v1/${this.#withIds(path)}`,
      headers: {},
    });
    const chunks = [];
    let length = 0;
    const write = (chunk, _, done) => {
      if (length < LONGEST_KEPT) chunks.push(chunk);
      length += chunk.length;
      done();
    };
    const response = new ServerResponse(incoming);
    // Node's server passes this on for a real socket.
    response.assignSocket(new Writable({ write }).on('drain', () => response.emit('drain')));
    const handled = this.#handle(incoming, response);
    for (let turn = 0; turn < MOST_TURNS && !response.writableEnded; turn++) await this.rig.settle();
    const status = response.writableEnded ? response.statusCode : undefined;
    response.emit('close');
    await handled;
    const whole = Buffer.concat(chunks).toString();
    return { status, text: whole.slice(whole.indexOf('\r\n\r\n') + 4), length };
  }

  #withIds(text: string) {
    const idOf = (name: string) => {
      const rows = this.rig.state[TABLES[name]].find().filter(({ JobID = 'web' }) => JobID === 'web');
      const newest = rows.toSorted((a, b) => b.CreateIndex - a.CreateIndex)[0];
      return newest?.ID ?? newest?.AccessorID ?? 'none';
    };
    const ids = new Map();
    return text.replace(/\$(ALLOC|EVAL|DEPLOYMENT|ROLE|TOKEN|VOLUME)/g, (_, name) =>
      remember(ids, name, () => idOf(name)),
    );
  }
}
