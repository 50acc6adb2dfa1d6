// What `status WORD` means, when the word may name a record of any kind.

import type { JobStub } from '../../model/jobs/job-summary.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import type { Api } from '../api/api.ts';
import { hint } from '../api/hint.ts';
import { unless } from '../api/unless.ts';
import { assertNotElsewhere, onlyOne, unknownJob } from './choose.ts';
import { isWholeId } from './id-prefix.ts';
import { allocationsNamed, resolveJob } from './resolve.ts';
import { listVolumes } from './resolve-volume.ts';

/** By their names in `/v1/search`. Of two that bear the very same name, the earlier kind is meant. */
const KINDS = {
  jobs: 'job',
  allocs: 'allocation',
  nodes: 'node',
  deployment: 'deployment',
  evals: 'evaluation',
  host_volumes: 'volume',
  volumes: 'volume',
  plugins: 'plugin',
  namespaces: 'namespace',
  node_pools: 'node pool',
} as const;

export type Kind = (typeof KINDS)[keyof typeof KINDS];

export interface Found {
  readonly kind: Kind;
  /** What the command for that kind finds it by. */
  readonly word: string;
}

/** A whole id comes first, then a name, and then the start of an id. */
export async function findAnything(api: Api, wanted: string): Promise<Found> {
  const begun = wanted ? await withIdPrefix(api, wanted) : [];
  const describe = ({ kind, word }: Found): string => `${kind} ${word}`;
  const found =
    begun.find(({ word }) => word === wanted) ??
    (await byName(api, wanted)) ??
    onlyOne(begun, { noun: 'record', wanted, describe });
  if (found) return found;

  // The search leaves out what a token may not list, although it may read it.
  if (await unless('not-found', resolveJob(api, wanted))) return { kind: 'job', word: wanted };
  const jobsOf = async (via: Api) => (await unless('forbidden', via.get<JobStub[]>('/v1/jobs'))) ?? [];
  await assertNotElsewhere(api, { noun: 'job', wanted }, async (via) =>
    (await jobsOf(via)).filter(({ ID }) => wanted && ID.startsWith(wanted)),
  );
  throw unknownJob(
    'job, allocation, node or other record',
    wanted,
    [...(await jobsOf(api)).map(({ ID }) => ID), ...(await nodesOf(api)).map(({ Name }) => Name)],
    `List the jobs with: ${hint(api, 'status')}`,
  );
}

async function withIdPrefix(api: Api, Prefix: string): Promise<Found[]> {
  type Answer = { readonly Matches: Partial<Record<string, readonly string[] | null>> | null };
  const answer = await unless('forbidden', api.put<Answer>('/v1/search', { Prefix, Context: 'all' }));
  return Object.entries(KINDS).flatMap(([context, kind]) =>
    [...new Set(answer?.Matches?.[context])].map((word) => ({ kind, word })),
  );
}

/** If several of one kind bear the name, the command for that kind lists them. */
async function byName(api: Api, word: string): Promise<Found | undefined> {
  if (!word || isWholeId(word)) return undefined;
  const [allocations = [], nodes, volumes = []] = await Promise.all([
    unless('forbidden', allocationsNamed(api, word)),
    nodesOf(api),
    unless('forbidden', listVolumes(api, undefined)),
  ]);
  if (allocations.some(({ JobID }) => JobID !== word)) return { kind: 'allocation', word };
  if (nodes.some(({ Name }) => Name === word)) return { kind: 'node', word };
  return volumes.some(({ Name }) => Name === word) ? { kind: 'volume', word } : undefined;
}

const nodesOf = async (api: Api): Promise<NodeStub[]> =>
  (await unless('forbidden', api.get<NodeStub[]>('/v1/nodes'))) ?? [];
