import { UserError } from '../../src/base/errors.ts';
import { toTimestamp } from '../../src/base/time.ts';
import type { Allocation } from '../../src/model/allocations/allocation.ts';
import { withJob } from '../../src/server/allocations/allocations.ts';
import { registerJob } from '../../src/server/jobs/jobs.ts';
import type { Changes } from '../../src/state/changes.ts';
import { writtenJob } from '../support/jobs.ts';
import { ServerRig } from '../support/server-rig.ts';
import { type Dice, seededDice } from './dice.ts';
import { AFTER_EACH_WRITE, AT_REST, label, type Write } from './invariants.ts';
import { SimulatedNode } from './simulated-node.ts';
import { SimulatedStorage } from './storage.ts';
import { OF_STORAGE } from './storage-invariants.ts';
import { WatchedStore } from './watched-store.ts';
import { type JobId, NODES, optionsOf, type Traits } from './workloads.ts';

/** Far more than any seed needs, so that loops which feed each other fail rather than hang. */
const MOST_WRITES = 20_000;

/** The others pay nothing for it, and go on meeting the faults that it would crowd out. */
export const hasStorage = (seed: number) => seed % 4 === 3;

export interface Violation {
  readonly invariant: string;
  readonly detail: string;
}

/** One simulated cluster, and the record of what happened in it. */
export class World {
  readonly dice: Dice;
  readonly rig: ServerRig;
  readonly storage: SimulatedStorage | undefined;
  readonly nodes = new Map<string, SimulatedNode>();
  /** Of each job, as it was last submitted. */
  readonly traits = new Map<string, Traits>();
  /** Every allocation that there has been, oldest first, as it was last stored. */
  readonly history = new Map<string, Allocation>();
  readonly transcript: string[] = [];
  isCalm = false;
  /** The first: what follows one proves nothing. */
  violation: Violation | undefined;
  #lastIndex = 1;

  constructor(seed: number) {
    this.dice = seededDice(`simulation ${seed}`);
    const sharesCommits = this.dice.oneIn(2);
    this.rig = new ServerRig({
      store: (database) => new WatchedStore(database, sharesCommits, (changes) => this.#watch(changes)),
      node: (id, send) => this.nodes.get(id).connect(send),
    });
    for (const id of Object.keys(NODES)) this.nodes.set(id, new SimulatedNode(this));
    this.storage = hasStorage(seed) ? new SimulatedStorage(this) : undefined;
  }

  get clock() {
    return this.rig.clock;
  }

  get server() {
    return this.rig.server;
  }

  get state() {
    return this.rig.state;
  }

  /** What truly runs, whatever the server believes, by label. */
  running() {
    return new Map([...this.nodes.values()].flatMap(({ running }) => running).map((each) => [label(each), each]));
  }

  submit(id: JobId, changed: Partial<Traits>) {
    const traits = { ...this.traits.get(id), ...changed };
    this.traits.set(id, traits);
    const job = writtenJob(id, optionsOf(id, traits));
    const [first] = job.TaskGroups;
    const TaskGroups = traits.groups === 2 ? [first, { ...first, Name: 'second' }] : [first];
    const registered = registerJob(this.server, { job: { ...job, TaskGroups } });
    this.request(registered, ({ code }) => code === 'unavailable');
  }

  /** An operator's request may be refused, or be lost with the agent. Any other failure is a fault. */
  request(answer: Promise<unknown>, isExpected = (_refusal: UserError) => true) {
    answer.catch((error) => {
      if (error instanceof UserError && isExpected(error)) this.note(`  refused: ${error.message}`);
      else this.violate('requests are answered', `${error.why ?? ''} ${error.stack}`);
    });
  }

  note(line: string) {
    if (!this.violation) this.transcript.push(`${toTimestamp(this.clock.now()).slice(11, 19)} ${line}`);
  }

  violate(invariant: string, detail: string) {
    this.violation ??= { invariant, detail };
    this.server.stopLoops();
  }

  async checkAtRest() {
    await this.rig.settle();
    this.check(AT_REST, this);
  }

  check<Subject>(invariants: Record<string, (subject: Subject) => Iterable<string>>, subject: Subject) {
    for (const [invariant, faultsIn] of Object.entries(invariants))
      for (const detail of faultsIn(subject)) this.violate(invariant, detail);
  }

  #watch(changes: Changes) {
    const { state, history } = this;
    const moves = changes.in(state.allocations).flatMap(({ after }) => {
      if (!after) return [];
      const move = { before: history.get(after.ID), after: withJob(state, after) };
      history.set(after.ID, move.after);
      return move;
    });
    this.#describe(changes, moves);
    const write = { state, history, changes, moves, now: this.clock.now(), previousIndex: this.#lastIndex };
    this.#lastIndex = changes.index;
    this.check(AFTER_EACH_WRITE, write);
    if (this.storage) this.check(OF_STORAGE, { ...write, nodes: this.nodes });
    if (changes.index > MOST_WRITES) this.violate('the server comes to rest', `it has made ${MOST_WRITES} writes`);
  }

  #describe(changes: Changes, moves: Write['moves']) {
    const tell = (subject: string, before: string | undefined, after: string) =>
      before !== after && this.note(`    #${changes.index} ${subject}: ${after}`);
    for (const { before, after } of moves) tell(label(after), before && standing(before), standing(after));
    for (const { before, after } of changes.in(this.state.csiClaims)) {
      const { VolumeID, AllocID } = before ?? after;
      tell(`${VolumeID} of ${label(this.history.get(AllocID))}`, before?.Stage, after?.Stage ?? 'free');
    }
    for (const { before, after } of changes.in(this.state.deployments))
      if (after) tell(`${after.JobID} v${after.JobVersion}`, before?.StatusDescription, after.StatusDescription);
  }
}

const standing = ({ Job, DesiredStatus, ClientStatus, DeploymentStatus, DesiredTransition, Waiting, Stuck }) =>
  [
    `v${Job.Version} ${DesiredStatus}/${ClientStatus}`,
    DeploymentStatus?.Canary && 'canary',
    { true: 'healthy', false: 'unhealthy' }[DeploymentStatus?.Healthy],
    DesiredTransition?.Migrate && 'migrating',
    Waiting && `waits for ${Waiting.For}`,
    Stuck && 'stuck',
  ]
    .filter(Boolean)
    .join(', ');
