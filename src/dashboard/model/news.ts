import type { Nanos } from '../../base/time.ts';
import { printable } from '../../base/words.ts';
import { hasEnded, isWanted } from '../../model/allocations/allocation.ts';
import type { ClusterEvent } from '../../model/event.ts';
import { shortId } from '../../model/record.ts';
import { hasFailures } from '../../model/scheduling/evaluation.ts';
import { describeEvent, tellingEventOf } from '../../render/allocations/task-events.ts';
import { formatAddress } from '../../render/text/address.ts';
import { progressOf } from '../views/deployment-rows.ts';

/** An event in a few words. It holds nothing of the event's record, which can be a whole job. */
export interface News extends Pick<ClusterEvent, 'Topic' | 'Type' | 'Key' | 'Namespace' | 'Index'>, Gist {
  /** Counts up. One write can have many events. */
  readonly serial: number;
  /** An event has no time. This is when it arrived, or for one from before that, when its record changed, if it says. */
  readonly time: Nanos | undefined;
}

interface Gist {
  readonly name: string;
  readonly status: string;
  readonly detail: string;
}

export const NEWS_KEPT = 500;

export class NewsFeed {
  /** Oldest first. It grows to twice what is kept before it is cut, so that adding is cheap. */
  #log: News[] = [];
  #newestFirst: readonly News[] | undefined;
  #serial = 0;

  /** The same array for as long as nothing changes. */
  get rows(): readonly News[] {
    this.#newestFirst ??= this.#log.slice(-NEWS_KEPT).reverse();
    return this.#newestFirst;
  }

  add(events: readonly ClusterEvent[], arrivedAt: Nanos | undefined): void {
    for (const event of events.slice(-NEWS_KEPT)) {
      const gist = gistOf(event);
      if (!gist) continue;
      const { Topic, Type, Key, Namespace, Index, Payload } = event;
      const time = arrivedAt ?? (Payload.Allocation ?? Payload.Evaluation ?? Payload.Deployment)?.ModifyTime;
      const words = { name: printable(gist.name), status: gist.status, detail: printable(gist.detail) };
      if (this.#repeats(Key, words)) continue;
      this.#log.push({ Topic, Type, Key, Namespace, Index, ...words, time, serial: this.#serial++ });
      this.#newestFirst = undefined;
    }
    if (this.#log.length > 2 * NEWS_KEPT) this.#log = this.#log.slice(-NEWS_KEPT);
  }

  /** Every new connection tells the history again. */
  addHistory(events: readonly ClusterEvent[]): void {
    const known = this.#log.at(-1)?.Index ?? 0;
    this.add(
      events.filter(({ Index }) => Index > known),
      undefined,
    );
  }

  /** Puts those that are older than any it has before them. */
  addPast(events: readonly ClusterEvent[]): void {
    const later = this.#log;
    this.#log = [];
    this.add(
      events.filter(({ Index }) => Index < (later[0]?.Index ?? Infinity)),
      undefined,
    );
    this.#log.push(...later);
  }

  /** Many a write changes nothing of a record that is told here. */
  #repeats(key: string, { status, detail }: Gist): boolean {
    const last = this.#log.findLast(({ Key }) => Key === key);
    return last?.status === status && last.detail === detail;
  }
}

function gistOf({ Type, Payload }: ClusterEvent): Gist | undefined {
  const { Allocation: allocation, Job: job, Node: node, Deployment: deployment, Evaluation: evaluation } = Payload;
  if (allocation) {
    const { Name, ID, NodeName, ClientStatus, DesiredDescription, TaskStates } = allocation;
    const name = `${Name} ${shortId(ID)}`;
    if (!isWanted(allocation) && !hasEnded(allocation))
      return { name, status: 'stopping', detail: DesiredDescription ?? '' };
    const last = tellingEventOf(TaskStates);
    const detail = last ? `${last.task}: ${describeEvent(last.event)}` : `Placed on ${NodeName}`;
    return { name, status: ClientStatus, detail };
  }
  if (job) {
    const status = Payload.Deleted ? 'purged' : job.Stop ? 'stopped' : job.Status;
    return { name: job.ID, status, detail: `Version ${job.Version}` };
  }
  if (deployment) {
    const { JobID, JobVersion, Status, StatusDescription } = deployment;
    const { healthy, desired } = progressOf(deployment);
    const detail = `${healthy} of ${desired} healthy. ${StatusDescription}`;
    return { name: `${JobID} v${JobVersion}`, status: Status, detail };
  }
  if (evaluation) {
    const { JobID, ID, Status, TriggeredBy } = evaluation;
    const detail = `${TriggeredBy}${hasFailures(evaluation) ? ': not all can be placed' : ''}`;
    return { name: `${JobID} ${shortId(ID)}`, status: Status, detail };
  }
  // Nomad tells of a node whenever one of its allocations changes.
  if (node && Type !== 'AllocationUpdated') {
    const status = Type === 'NodeDeregistration' ? 'purged' : node.Drain ? 'draining' : node.Status;
    return { name: node.Name, status, detail: node.Events?.at(-1)?.Message ?? '' };
  }
  if (!Payload.Service) return undefined;
  const { ServiceName, Address, Port, Health } = Payload.Service;
  const status = Type === 'ServiceDeregistration' ? 'removed' : (Health ?? 'added');
  return { name: ServiceName, status, detail: formatAddress(Address, Port) };
}
