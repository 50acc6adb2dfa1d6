import { HOUR } from '../../src/base/time.ts';
import type { Api } from '../../src/client/api/api.ts';
import { NODE_COUNT, type Request } from './schedule.ts';
import { batchJob, SHARED_VARIABLE, type Site, serviceJob } from './workloads.ts';

export const STOPPED = 'stopped';
const DRAIN_DEADLINE = 24 * HOUR;

/** What the agent has said that it did. */
export interface Promises {
  /** Each is written once, so that no later write can hide a loss. */
  variables: string[];
  dispatched: string[];
  /** For each service: the last revision that was acknowledged, and those since, which may or may not have arrived. */
  revisions: Record<string, string[]>;
  /** Likewise for each node. A drain leaves it ineligible, whether or not it has finished. */
  eligibility: Record<string, string[]>;
}

/** Makes requests, and remembers the answers. */
export class Operator {
  readonly promises: Promises = { variables: [], dispatched: [], revisions: {}, eligibility: {} };
  acknowledged = 0;
  readonly #api: Api;
  readonly #site: Site;
  /** Requests about one job or node go in turn, so that it is known which came last. */
  readonly #turns = new Map<string, Promise<unknown>>();
  #nodeIds: string[];
  #serial = 0;

  constructor(api: Api, site: Site) {
    this.#api = api;
    this.#site = site;
  }

  async setUp() {
    await this.#api.put('/v1/nomadish/agent', { Nodes: NODE_COUNT });
    this.#nodeIds = (await this.#api.get('/v1/nodes')).map(({ ID }) => ID);
    for (const id of this.#nodeIds) this.promises.eligibility[id] = ['eligible'];
    await this.#api.put(`/v1/var/${SHARED_VARIABLE.Path}`, SHARED_VARIABLE);
    for (const driver of ['raw_exec', 'docker']) await this.#api.put('/v1/jobs', { Job: batchJob(this.#site, driver) });
  }

  /** Rejects unless it is acknowledged. */
  async send(request: Request) {
    await this.#send(request, String(++this.#serial));
    this.acknowledged++;
  }

  /** A drain is left to finish, unless there is nowhere for its tasks to go. */
  async reopenNodes() {
    const nodes = await this.#api.get('/v1/nodes');
    const idle = nodes.filter(({ Drain }) => !Drain);
    if (idle.length === 0) await this.#send({ kind: 'undrain', node: 0 }, '');
    for (const { ID } of idle.filter((each) => each.SchedulingEligibility !== 'eligible')) {
      const reopen = () => this.#api.put(`/v1/node/${ID}/eligibility`, { Eligibility: 'eligible' });
      await this.#revise(this.promises.eligibility, ID, 'eligible', reopen);
    }
  }

  /** What has been checked is thrown away, so that the disk fills only when it is meant to. */
  async collectGarbage() {
    this.promises.dispatched = [];
    await this.#api.put('/v1/system/gc', {});
  }

  async #send(request: Request, serial: string) {
    const api = this.#api;
    const { revisions, eligibility } = this.promises;
    switch (request.kind) {
      case 'submit': {
        const Job = serviceJob(this.#site, request.job, request.count, serial);
        return this.#revise(revisions, request.job, serial, () => api.put('/v1/jobs', { Job }));
      }
      case 'stop':
        return this.#revise(revisions, request.job, STOPPED, () => api.delete(`/v1/job/${request.job}`));
      case 'dispatch': {
        const { DispatchedJobID } = await api.put(`/v1/job/once-${request.driver}/dispatch`, {});
        return this.promises.dispatched.push(DispatchedJobID);
      }
      case 'write variable':
        await api.put(`/v1/var/chaos/${serial}`, { Items: { path: `chaos/${serial}` } });
        return this.promises.variables.push(`chaos/${serial}`);
      default: {
        const id = this.#nodeIds[request.node];
        const [outcome, body] =
          request.kind === 'drain'
            ? ['ineligible', { DrainSpec: { Deadline: DRAIN_DEADLINE } }]
            : ['eligible', { MarkEligible: true }];
        return this.#revise(eligibility, id, outcome, () => api.put(`/v1/node/${id}/drain`, body));
      }
    }
  }

  #revise(allowed: Record<string, string[]>, id: string, outcome: string, write: () => Promise<unknown>) {
    const revise = async () => {
      allowed[id] = [...(allowed[id] ?? []), outcome];
      await write();
      allowed[id] = [outcome];
    };
    const turn = (this.#turns.get(id) ?? Promise.resolve()).then(revise, revise);
    this.#turns.set(id, turn);
    return turn;
  }
}
