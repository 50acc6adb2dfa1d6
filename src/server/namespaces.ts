import { UserError } from '../base/errors.ts';
import { plural } from '../base/words.ts';
import { commandIn, isNamespaceName, type NamespaceSpec } from '../model/access/namespace.ts';
import { DEFAULT_NAMESPACE, UNSTORED } from '../model/record.ts';
import type { State } from '../state/tables.ts';
import { purge } from './jobs/jobs.ts';
import { dropUnusedVersions } from './jobs/versions.ts';
import { found } from './lookups.ts';
import { NAMESPACE_NAME_RULE } from './namespace-lookups.ts';
import type { Server } from './server.ts';
import type { Transaction } from './transaction.ts';

const LONGEST_DESCRIPTION = 256;
const MOST_NAMES_SHOWN = 5;

const ENTERPRISE_ONLY = [
  ['Quota', 'A quota'],
  ['NodePoolConfiguration', 'A "node_pool_config" block'],
  ['VaultConfiguration', 'A "vault" block'],
  ['ConsulConfiguration', 'A "consul" block'],
] as const;

/** Gives the index of the write. Jobs that run already are left alone, whatever its capabilities now say. */
export const putNamespace = (server: Server, namespace: NamespaceSpec): Promise<number> =>
  server.write('NamespaceUpserted', (tx) => {
    const why = [...complaintsAbout(namespace)].join('\n');
    if (why) throw new UserError(`Namespace "${namespace.Name}" is not valid.`, { code: 'invalid', why });
    return tx.namespaces.put({ ...UNSTORED, ...namespace }).ModifyIndex;
  });

function* complaintsAbout(namespace: NamespaceSpec): Generator<string> {
  if (!isNamespaceName(namespace.Name)) yield NAMESPACE_NAME_RULE;
  if (namespace.Description.length > LONGEST_DESCRIPTION)
    yield `Its description is over ${LONGEST_DESCRIPTION} characters long.`;
  for (const [field, feature] of ENTERPRISE_ONLY)
    if (namespace[field]) yield `${feature} requires Nomad Enterprise, and is not supported by nomadish.`;
}

/** Gives the index of the write. */
export const deleteNamespace = (server: Server, name: string): Promise<number> =>
  server.write('NamespaceDeleted', (tx) => {
    if (name === DEFAULT_NAMESPACE)
      throw new UserError(`Namespace "${name}" is built in, and cannot be deleted.`, { code: 'invalid' });
    const namespace = found('namespace', tx.namespaces.get(name));
    assertUnused(tx, name);
    forgetJobs(tx, name);
    tx.namespaces.delete(namespace);
    return tx.index;
  });

function assertUnused(state: State, namespace: string): void {
  const jobs = state.jobs.find({ namespace, dead: false }).map(({ ID }) => ID);
  const stopping = state.allocations.find({ namespace, ended: false }).filter(({ JobID }) => !jobs.includes(JobID));
  const volumes = state.hostVolumes.find().filter(({ Namespace }) => Namespace === namespace);
  const holders = [
    { noun: 'job', names: jobs, command: 'job stop' },
    { noun: 'stopping allocation', names: stopping.map(({ Name }) => Name), command: 'alloc status' },
    { noun: 'variable', names: state.variables.distinct('path', { namespace }), command: 'var purge' },
    { noun: 'volume', names: volumes.map(({ Name }) => Name), command: 'volume delete -type host' },
    {
      noun: 'CSI volume',
      names: state.csiVolumes.find({ namespace }).map(({ ID }) => ID),
      command: 'volume delete -type csi',
    },
  ].filter(({ names }) => names.length > 0);
  const [first] = holders;
  if (!first) return;
  throw new UserError(`Namespace "${namespace}" is in use, so it stays.`, {
    code: 'conflict',
    why: holders.map(({ noun, names }) => `It has ${plural(names.length, noun)}: ${someOf(names)}`).join('\n'),
    next: `Begin with: ${commandIn(namespace, first.command, ...first.names.slice(0, 1))}`,
  });
}

const someOf = (names: readonly string[]): string =>
  [...names.slice(0, MOST_NAMES_SHOWN), ...(names.length > MOST_NAMES_SHOWN ? ['...'] : [])].join(', ');

/** Else a dead job could be started again in no namespace, or be read by whoever is next given the name. */
function forgetJobs(tx: Transaction, namespace: string): void {
  for (const allocation of tx.allocations.find({ namespace })) tx.allocations.delete(allocation);
  for (const evaluation of tx.evaluations.find({ namespace })) tx.evaluations.delete(evaluation);
  for (const deployment of tx.deployments.find({ namespace })) tx.deployments.delete(deployment);
  for (const job of tx.jobs.find({ namespace })) purge(tx, job);
  // A job that was purged earlier has kept the versions that its allocations ran.
  for (const version of tx.versions.find({ job: { startsWith: `${namespace}/` } })) dropUnusedVersions(tx, version, []);
}
