import type { Node } from '../../model/nodes/node.ts';
import type { NodeScore, PlacementMetrics } from '../../model/scheduling/placement.ts';
import { type Filter, firstRefusal, type Occupancy, occupancyFiltersFor } from './filters.ts';
import { type Entry, Leaderboard } from './leaderboard.ts';
import { Refusals } from './metrics.ts';
import { rateNode, type ScoreContext, scoreNode, withSpread } from './scorers.ts';
import { type SpreadValues, spreadScorer, spreadValuesOf, standingOf } from './spread.ts';
import type { Survey } from './survey.ts';

const SCORES_SHOWN = 5;
const NOWHERE: ReadonlySet<string> = new Set();

interface Candidate {
  readonly node: Node;
  readonly seniority: number;
  readonly spreadValues: SpreadValues;
  /** Undefined while it is out of the running. */
  entry?: Entry;
}

/** A node, or why there is none. */
export interface Choice {
  readonly node: Node | undefined;
  readonly metrics: PlacementMetrics;
}

/**
 * The nodes that suit one group, kept in order of score. A placement alters one node's rating, so only that node is
 * looked at again. It may also take a port or a property that other nodes counted on: so the best is checked before use.
 */
export class Ranking {
  readonly #survey: Survey;
  readonly #filters: readonly Filter<Occupancy>[];
  readonly #candidates = new Map<string, Candidate>();
  readonly #refusals: Refusals;
  readonly #board = new Leaderboard();
  #context: ScoreContext;

  constructor(survey: Survey, occupancy: Occupancy) {
    this.#survey = survey;
    this.#context = { ...occupancy, failedOn: NOWHERE };
    this.#refusals = new Refusals(survey.unsuitable);
    this.#filters = occupancyFiltersFor(survey.demand);
    survey.suitable.forEach((node, seniority) => {
      const candidate = { node, seniority, spreadValues: spreadValuesOf(survey.demand, node), entry: undefined };
      this.#candidates.set(node.ID, candidate);
      this.#review(candidate);
    });
  }

  /** To be called when something has come to a node or left it. */
  review(nodeId: string): void {
    const candidate = this.#candidates.get(nodeId);
    if (candidate) this.#review(candidate);
  }

  #review(candidate: Candidate): void {
    if (candidate.entry) this.#board.remove(candidate.entry);
    const refusal = firstRefusal(this.#filters, this.#survey.demand, candidate.node, this.#context);
    this.#refusals.set(candidate.node, refusal);
    candidate.entry = refusal ? undefined : this.#entryOf(candidate);
    if (candidate.entry) this.#board.add(candidate.entry);
  }

  reviewAll(): void {
    for (const candidate of this.#candidates.values()) this.#review(candidate);
  }

  /** `preferredId` wins if it has room, whatever its score. */
  choose(failedOn: ReadonlySet<string>, preferredId: string | undefined): Choice {
    this.#penalise(failedOn, failedOn);
    if (preferredId) this.review(preferredId);
    const preferred = preferredId ? this.#candidates.get(preferredId)?.entry : undefined;
    const scores = preferred ? [scoreNode(this.#survey.demand, preferred.node, this.#context)] : this.#bestScores();
    const metrics = this.#refusals.metrics(this.#survey, scores);
    this.#penalise(NOWHERE, failedOn);
    return { node: scores[0] && this.#candidates.get(scores[0].NodeID)?.node, metrics };
  }

  #penalise(failedOn: ReadonlySet<string>, affected: ReadonlySet<string>): void {
    if (affected.size === 0) return;
    this.#context = { ...this.#context, failedOn };
    for (const nodeId of affected) this.review(nodeId);
  }

  #bestScores(): NodeScore[] {
    const { demand } = this.#survey;
    const spreadOf = spreadScorer(demand, this.#context.census);
    for (;;) {
      const leaders = this.#board.leaders(SCORES_SHOWN, spreadOf);
      const best = leaders[0]?.entry.node;
      if (best && firstRefusal(this.#filters, demand, best, this.#context)) this.review(best.ID);
      else return leaders.map(({ entry, spread }) => withSpread(entry.rating, spread));
    }
  }

  #entryOf({ node, seniority, spreadValues }: Candidate): Entry {
    const rating = rateNode(this.#survey.demand, node, this.#context);
    const standing = standingOf(this.#survey.demand, spreadValues, this.#context.census);
    const heat = standing.length === 0 ? '' : JSON.stringify([rating.opinions, standing]);
    return { node, seniority, rating, heat, spreadValues };
  }
}
