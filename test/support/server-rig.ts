import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { parseDuration } from '../../src/base/time.ts';
import type { NodeFingerprint } from '../../src/model/nodes/node.ts';
import { seededChance } from '../../src/scheduler/chance.ts';
import { withJob } from '../../src/server/allocations/allocations.ts';
import { watchAssignments } from '../../src/server/allocations/assignments.ts';
import { reportTaker } from '../../src/server/allocations/reports.ts';
import { registerJob } from '../../src/server/jobs/jobs.ts';
import { putNodeDown } from '../../src/server/nodes/absence.ts';
import { registerNode } from '../../src/server/nodes/nodes.ts';
import { Server } from '../../src/server/server.ts';
import { openDatabase } from '../../src/state/database.ts';
import type { Keyring } from '../../src/state/keyring.ts';
import { Store } from '../../src/state/store.ts';
import { FakeClock } from './fake-clock.ts';
import { type Behaviour, FakeNode } from './fake-node.ts';
import { type JobOptions, writtenJob } from './jobs.ts';
import { buildNode, type NodeOptions } from './nodes.ts';

export const keyOf = (JobID: string) => ({ Namespace: 'default', JobID });

function keyringInMemory(): Keyring {
  const keys = new Map();
  return { get: (name) => keys.get(name), add: (name, key) => keys.set(name, key), placeOf: (name) => name };
}

/** What a rig may have in place of its own. */
export interface RigParts {
  /** Of the database, which is otherwise in memory. */
  file?: string;
  keyring?: Keyring;
  store?: (database) => Store;
  /** Called whenever a node connects. */
  node?: (id: string, send: (report) => Promise<void>) => Pick<FakeNode, 'apply'>;
}

/** The real server, store and scheduler, with a fake clock and fake nodes. */
export class ServerRig {
  readonly #keyring = keyringInMemory();
  clock = new FakeClock();
  database;
  behaviour: Behaviour = {};
  nodes = new Map<string, FakeNode>();
  logged: string[] = [];
  /** Fake nodes can run anything. */
  unsupportedIn = (_job) => [];
  /** What the server can ask of a node that runs. */
  access = (_id: string): object => ({ releaseVolumes: async () => {} });
  killKeptTasks = async (_id: string, _allocation: string) => {};
  store: Store;
  server: Server;
  #chance = seededChance('rig');
  #unwatch = new Map<string, () => void>();
  #fingerprints = new Map<string, NodeFingerprint>();
  #parts: RigParts;

  constructor(parts: RigParts = {}) {
    this.#parts = parts;
    this.database = openDatabase(parts.file ?? ':memory:');
    this.#boot();
  }

  get state() {
    return this.server.state;
  }

  async addNode(name: string, options: NodeOptions = {}) {
    const { ID, Name, Datacenter, NodeClass, NodePool, Meta, Attributes, Drivers, NodeResources, ReservedResources } =
      buildNode(name, options);
    const fingerprint = {
      ID,
      Name,
      Datacenter,
      NodeClass,
      NodePool,
      Meta,
      Attributes,
      Drivers,
      NodeResources,
      ReservedResources,
    };
    this.#fingerprints.set(ID, fingerprint);
    await this.startNode(ID);
  }

  /** The node falls silent, and is not among `nodes` until it is started again. */
  async stopNode(id: string) {
    this.#disconnect(id);
    this.nodes.delete(id);
    await this.settled(this.server.write('NodeRegistration', (tx) => putNodeDown(tx, id)));
  }

  async startNode(id: string) {
    await registerNode(this.server, this.#fingerprints.get(id), { HTTPAddr: '127.0.0.1:4646', TLSEnabled: false });
    this.#connect(id);
    await this.settle();
  }

  async run(id: string, options: JobOptions = {}, registration = {}) {
    return this.settled(registerJob(this.server, { job: writtenJob(id, options), ...registration }));
  }

  /** Gives the result once all that follows from it has happened too. */
  async settled<Result>(action: Promise<Result>) {
    const result = await action;
    await this.settle();
    return result;
  }

  /** Waits until nothing more happens without time passing. */
  async settle() {
    do await nextTurn();
    while (!this.store.isIdle);
  }

  async wait(duration: string) {
    const limit = this.clock.now() + parseDuration(duration);
    do await this.settle();
    while (this.clock.step(limit));
  }

  /** Loses everything that is only in memory, as a killed agent does. */
  async restart() {
    this.#halt();
    await this.settle();
    this.#boot();
    for (const id of this.nodes.keys()) this.#connect(id);
    await this.settle();
  }

  job = (id: string) => this.state.jobs.get(`default/${id}`);
  deployment = (id: string) => this.state.deployments.find({ job: `default/${id}` }, { by: ['create_index DESC'] })[0];
  evaluations = (id: string) => this.state.evaluations.find({ job: `default/${id}` }, { by: ['create_index'] });
  allocations = (id: string) =>
    this.state.allocations.find({ job: `default/${id}` }).map((each) => withJob(this.state, each));

  /** The job's allocations that have not ended, each as `name vVERSION status on node`. */
  unended = (id: string) =>
    this.allocations(id)
      .filter(({ ClientStatus }) => ['pending', 'running'].includes(ClientStatus))
      .map(({ Name, Job, ClientStatus, NodeName }) => `${Name} v${Job.Version} ${ClientStatus} on ${NodeName}`)
      .sort();

  close() {
    this.#halt();
    this.store.close();
  }

  #boot() {
    const note = (message, error?) => void this.logged.push(`${message} ${error?.stack ?? ''}`);
    this.store = this.#parts.store?.(this.database) ?? new Store(this.database);
    this.server = new Server({
      store: this.store,
      keyring: this.#parts.keyring ?? this.#keyring,
      clock: this.clock,
      newId: () => this.#chance.id(),
      log: { info: () => {}, warn: note, error: note },
      region: 'global',
      volumesFolder: '/volumes',
      unsupportedIn: (job) => this.unsupportedIn(job),
      nodeAccess: (id) => (this.nodes.has(id) ? this.access(id) : undefined),
      killKeptTasks: (id, allocation) => this.killKeptTasks(id, allocation),
    });
    this.server.startLoops();
  }

  #halt() {
    this.server.stopLoops();
    for (const id of this.nodes.keys()) this.#disconnect(id);
  }

  #disconnect(id: string) {
    this.#unwatch.get(id)?.();
    this.#unwatch.delete(id);
  }

  #connect(id: string) {
    this.#disconnect(id);
    const send = reportTaker(this.server);
    const node = this.#parts.node?.(id, send) ?? new FakeNode(send, this.clock.now, this.behaviour);
    this.nodes.set(id, node);
    this.#unwatch.set(id, watchAssignments(this.server, id, node.apply));
  }
}

/** A rig for one test, which also fails if the server logged any trouble. */
export async function serverRig(nodes: Record<string, NodeOptions> = { a: {} }, parts: RigParts = {}) {
  const rig = new ServerRig(parts);
  onTestFinished(() => {
    rig.close();
    expect(rig.logged).toEqual([]);
  });
  for (const [name, options] of Object.entries(nodes)) await rig.addNode(name, options);
  return rig;
}
