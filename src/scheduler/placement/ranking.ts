import type { Node } from '../../model/node.ts';
import type { NodeScore, PlacementMetrics } from '../../model/placement.ts';
import { firstRefusal, OCCUPANCY_FILTERS, type Occupancy } from './filters.ts';
import { Refusals } from './metrics.ts';
import { type ScoreContext, scoreNode } from './scorers.ts';
import type { Survey } from './survey.ts';

const SCORES_SHOWN = 5;
const NOWHERE: ReadonlySet<string> = new Set();

interface Candidate {
  readonly node: Node;
  readonly seniority: number;
  /** Undefined while it is out of the running. */
  score: NodeScore | undefined;
}

/** A node, or why there is none. */
export interface Choice {
  readonly node: Node | undefined;
  readonly metrics: PlacementMetrics;
}

/**
 * The nodes that suit one group, kept in order of score. A placement alters one node's score, so only that node is
 * looked at again. It may also take a port or a property that other nodes counted on: so the best is checked before use.
 */
export class Ranking {
  readonly #survey: Survey;
  readonly #candidates: ReadonlyMap<string, Candidate>;
  readonly #refusals: Refusals;
  /** The best last. */
  readonly #running: Candidate[] = [];
  #context: ScoreContext;

  constructor(survey: Survey, occupancy: Occupancy) {
    this.#survey = survey;
    this.#context = { ...occupancy, failedOn: NOWHERE };
    this.#refusals = new Refusals(survey.unsuitable);
    this.#candidates = new Map(
      survey.suitable.map((node, seniority) => [node.ID, { node, seniority, score: undefined }]),
    );
    this.reviewAll();
  }

  /** To be called when something has come to a node or left it. */
  review(nodeId: string): void {
    const candidate = this.#candidates.get(nodeId);
    if (!candidate) return;
    if (candidate.score) this.#running.splice(this.#position(candidate), 1);
    this.#assess(candidate);
    if (candidate.score) this.#running.splice(this.#position(candidate), 0, candidate);
  }

  reviewAll(): void {
    this.#running.length = 0;
    for (const candidate of this.#candidates.values()) {
      this.#assess(candidate);
      if (candidate.score) this.#running.push(candidate);
    }
    this.#running.sort(byMerit);
  }

  /** `preferredId` wins if it has room, whatever its score. */
  choose(failedOn: ReadonlySet<string>, preferredId: string | undefined): Choice {
    this.#penalise(failedOn, failedOn);
    if (preferredId) this.review(preferredId);
    const preferred = preferredId ? this.#candidates.get(preferredId) : undefined;
    const winner = preferred?.score ? preferred : this.#best();
    const shown = preferred?.score ? [preferred] : this.#running.slice(-SCORES_SHOWN).reverse();
    const scores = shown.flatMap(({ score }) => score ?? []);
    const metrics = this.#refusals.metrics(this.#survey, scores);
    this.#penalise(NOWHERE, failedOn);
    return { node: winner?.node, metrics };
  }

  #penalise(failedOn: ReadonlySet<string>, affected: ReadonlySet<string>): void {
    if (affected.size === 0) return;
    this.#context = { ...this.#context, failedOn };
    for (const nodeId of affected) this.review(nodeId);
  }

  #best(): Candidate | undefined {
    for (let best = this.#running.at(-1); best; best = this.#running.at(-1)) {
      this.review(best.node.ID);
      if (best === this.#running.at(-1)) return best;
    }
    return undefined;
  }

  #assess(candidate: Candidate): void {
    const { demand } = this.#survey;
    const refusal = firstRefusal(OCCUPANCY_FILTERS, demand, candidate.node, this.#context);
    this.#refusals.set(candidate.node, refusal);
    candidate.score = refusal ? undefined : scoreNode(demand, candidate.node, this.#context);
  }

  /** Where a candidate is, or belongs. */
  #position(candidate: Candidate): number {
    let [low, high] = [0, this.#running.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (byMerit(this.#running[middle] ?? candidate, candidate) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

const byMerit = (a: Candidate, b: Candidate): number =>
  (a.score?.NormScore ?? 0) - (b.score?.NormScore ?? 0) || b.seniority - a.seniority;
