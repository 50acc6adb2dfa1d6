// The names that a person might be typing, for a shell to complete.

import { groupBy } from '../../base/collections.ts';
import type { Job } from '../../jobspec/types.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import { shortId } from '../../model/record.ts';
import type { Api } from '../api/api.ts';
import { unless } from '../api/unless.ts';
import { readJob } from '../jobs/job-report.ts';
import { serviceNames } from '../services.ts';
import { allocationsNamed, currentOf, resolveAllocation, resolveJob } from './resolve.ts';
import { listVolumes } from './resolve-volume.ts';

export interface Choice {
  readonly value: string;
  readonly about?: string;
}

export interface Typing {
  readonly begun: string;
  /** The job or the allocation that the line names already. */
  readonly owner?: string;
}

type Row = Readonly<Record<string, string | undefined>>;
type Source = (api: Api, typing: Typing) => Promise<Choice[]>;

const listed =
  (path: string, value: string, about = '', query = {}): Source =>
  async (api) =>
    ((await api.get<Row[] | null>(path, query)) ?? []).map((row) => ({ value: row[value] ?? '', about: row[about] }));

/** Ids crowd out names, so they are offered only once one is begun. */
const idChoice = (id: string, about: string | undefined, { begun }: Typing): Choice[] =>
  begun ? [{ value: begun.length > shortId(id).length ? id : shortId(id), about }] : [];

const SOURCES = {
  job: (api, typing) => listed('/v1/jobs', 'ID', 'Status', { prefix: typing.begun })(api, typing),
  async allocation(api, typing) {
    const all = await api.get<AllocationStub[]>('/v1/allocations', { task_states: false });
    const current = [...groupBy(all, ({ Namespace, JobID }) => `${Namespace}/${JobID}`).values()].flatMap(currentOf);
    return [
      ...current.map(({ Name, ClientStatus, NodeName }) => ({ value: Name, about: `${ClientStatus} on ${NodeName}` })),
      ...all.flatMap(({ ID, Name }) => idChoice(ID, Name, typing)),
    ];
  },
  node: async (api, typing) =>
    (await api.get<NodeStub[]>('/v1/nodes')).flatMap(({ ID, Name, Status }) => [
      { value: Name, about: Status },
      ...idChoice(ID, Name, typing),
    ]),
  deployment: async (api, typing) =>
    (await listed('/v1/deployments', 'ID', 'JobID')(api, typing)).flatMap((id) => idChoice(id.value, id.about, typing)),
  evaluation: async (api, typing) =>
    (await listed('/v1/evaluations', 'ID', 'JobID')(api, typing)).map((id) => ({ ...id, value: shortId(id.value) })),
  group: async (api, { owner }) => (await groupsOf(api, owner)).map(({ Name }) => ({ value: Name })),
  task: async (api, { owner }) =>
    (await groupsOf(api, owner)).flatMap(({ Tasks }) => Tasks.map(({ Name }) => ({ value: Name }))),
  namespace: listed('/v1/namespaces', 'Name', 'Description'),
  pool: listed('/v1/node/pools', 'Name', 'Description'),
  service: async (api) => (await serviceNames(api)).map((value) => ({ value })),
  variable: (api, typing) => listed('/v1/vars', 'Path', '', { prefix: typing.begun })(api, typing),
  volume: async (api) =>
    (await listVolumes(api, undefined)).map(({ ID, Name, Type }) => ({ value: Type === 'csi' ? ID : Name })),
  plugin: listed('/v1/plugins', 'ID', 'Provider', { type: 'csi' }),
  policy: listed('/v1/acl/policies', 'Name', 'Description'),
  role: listed('/v1/acl/roles', 'Name', 'Description'),
  token: listed('/v1/acl/tokens', 'Name', 'Type'),
} satisfies Record<string, Source>;

export type NameKind = keyof typeof SOURCES;

/** It may give some that do not begin as typed. */
export const namesOf = (api: Api, kind: NameKind, typing: Typing): Promise<Choice[]> => SOURCES[kind](api, typing);

async function groupsOf(api: Api, owner: string | undefined): Promise<Job['TaskGroups']> {
  if (!owner) return [];
  const job = await unless('not-found', resolveJob(api, owner));
  if (job) return (await readJob(api, job.record)).TaskGroups;
  const [named] = await allocationsNamed(api, owner);
  const { JobID, Namespace, TaskGroup } = named ?? (await resolveAllocation(api, owner)).record;
  return (await readJob(api, { ID: JobID, Namespace })).TaskGroups.filter(({ Name }) => Name === TaskGroup);
}
