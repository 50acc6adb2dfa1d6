import { sumBy } from '../base/collections.ts';
import type { ClusterEvent, Topic, TopicRecords } from '../model/event.ts';
import { withLiveHealth } from '../model/services/live-health.ts';
import { claimedVolumeKey } from '../model/volumes/csi-claim.ts';
import { csiVolumeKey } from '../model/volumes/csi-volume.ts';
import type { Changes } from '../state/changes.ts';
import type { ReadableTable } from '../state/table.ts';
import type { State, StoredCsiVolume } from '../state/tables.ts';
import { shownVolume } from './csi/volume-view.ts';
import type { Server } from './server.ts';

export interface EventsOfWrite {
  readonly Index: number;
  readonly Events: readonly ClusterEvent[];
}

/** How far back a reader may start, and how far it may fall behind. The latest write is kept whatever its size. */
const EVENTS_KEPT = 4096;
/** Likewise. A job can be as large as its author likes, so a count alone is no bound. */
const JOB_CHARACTERS_KEPT = 8 * 2 ** 20;

/** The recent past of the change feed, as Nomad's events. Readers share it, so a slow one costs nothing. */
export class EventFeed {
  readonly #entries: (EventsOfWrite & { readonly jobCharacters: number })[] = [];
  #eventCount = 0;
  #jobCharacters = 0;
  #droppedUpTo = 0;

  constructor(server: Server) {
    server.subscribe((changes) =>
      this.#append({
        Index: changes.index,
        Events: [...eventsOf(changes, server.state), ...csiEventsOf(changes, server)],
      }),
    );
  }

  /** The index after which nothing is missing. */
  get completeAfter(): number {
    return this.#droppedUpTo;
  }

  firstAfter(index: number): EventsOfWrite | undefined {
    return this.#entries[this.#entries.findLastIndex(({ Index }) => Index <= index) + 1];
  }

  #append(entry: EventsOfWrite): void {
    if (entry.Events.length === 0) return;
    while (this.#eventCount > EVENTS_KEPT || this.#jobCharacters > JOB_CHARACTERS_KEPT) {
      const dropped = this.#entries.shift();
      if (!dropped) break;
      this.#jobCharacters -= dropped.jobCharacters;
      this.#eventCount -= dropped.Events.length;
      this.#droppedUpTo = dropped.Index;
    }
    const jobCharacters = sumBy(entry.Events, ({ Payload: { Job } }) => (Job ? JSON.stringify(Job).length : 0));
    this.#entries.push({ ...entry, jobCharacters });
    this.#jobCharacters += jobCharacters;
    this.#eventCount += entry.Events.length;
  }
}

function eventsOf(changes: Changes, state: State): ClusterEvent[] {
  const about = <Name extends Topic>(
    topic: Name,
    table: Pick<ReadableTable<TopicRecords[Name]>, 'name' | 'get'>,
    filterKeys: (record: TopicRecords[Name]) => string[] | null,
    shown = (record: TopicRecords[Name]): TopicRecords[Name] => record,
  ): ClusterEvent[] =>
    changes.in(table).flatMap(({ before, after }) => {
      const record = after ?? before;
      // As in Nomad, the collection of a job's history is not news.
      if (!record || (!after && ['Allocation', 'Evaluation', 'Deployment'].includes(topic))) return [];
      return {
        Topic: topic,
        Type: topic === 'Service' ? `Service${after ? 'Registration' : 'Deregistration'}` : changes.cause,
        Key: keyOf(record),
        FilterKeys: filterKeys(record),
        Namespace: 'Namespace' in record ? record.Namespace : '',
        Index: changes.index,
        Payload: {
          [topic === 'HostVolume' ? 'Volume' : topic]: shown(record),
          ...(topic === 'Job' && !after && { Deleted: true }),
        },
      };
    });

  return [
    ...about('Job', state.jobs, () => null),
    ...about('Evaluation', state.evaluations, ({ JobID, DeploymentID }) => [JobID, DeploymentID ?? '']),
    ...about('Deployment', state.deployments, ({ JobID }) => [JobID]),
    ...about('Allocation', state.allocations, ({ JobID, DeploymentID }) => [JobID, DeploymentID ?? ''], withLiveHealth),
    ...about('Node', state.nodes, () => null),
    ...about('Service', state.services, ({ JobID, ServiceName }) => [JobID, ServiceName]),
    ...about('HostVolume', state.hostVolumes, ({ ID, Name, PluginID }) => [ID, Name, PluginID]),
    ...about('ACLPolicy', state.aclPolicies, () => null),
    ...about('ACLRole', state.aclRoles, ({ Name }) => [Name]),
    ...about(
      'ACLToken',
      state.aclTokens,
      () => null,
      (token) => ({ ...token, SecretID: '' }),
    ),
  ];
}

/** A change to a volume's claims is one to the volume. */
function csiEventsOf(changes: Changes, server: Server): ClusterEvent[] {
  const { csiVolumes, csiClaims } = server.state;
  const news = new Map<string, readonly [type: string, volume: StoredCsiVolume]>();
  const note = (type: string, volume: StoredCsiVolume | undefined): unknown =>
    volume && news.set(csiVolumeKey(volume), [type, volume]);
  for (const claim of changes.in(csiClaims).flatMap(({ before, after }) => after ?? before ?? []))
    note('CSIVolumeClaim', csiVolumes.get(claimedVolumeKey(claim)));
  for (const { before, after } of changes.in(csiVolumes))
    note(after ? 'CSIVolumeRegistered' : 'CSIVolumeDeregistered', after ?? before);
  return [...news.values()].map(([Type, volume]) => ({
    Topic: 'CSIVolume',
    Type,
    Key: volume.ID,
    FilterKeys: [volume.ID, volume.Name, volume.PluginID],
    Namespace: volume.Namespace,
    Index: changes.index,
    Payload: { Volume: shownVolume(server, volume) },
  }));
}

function keyOf(record: TopicRecords[Topic]): string {
  if ('AccessorID' in record) return record.AccessorID;
  return 'ID' in record ? record.ID : record.Name;
}
