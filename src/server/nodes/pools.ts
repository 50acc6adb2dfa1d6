import { UserError } from '../../base/errors.ts';
import {
  ALL_NODES_POOL,
  isPoolName,
  type NodePool,
  type NodePoolSpec,
  plainPool,
} from '../../model/nodes/node-pool.ts';
import { UNSTORED } from '../../model/record.ts';
import type { State } from '../../state/tables.ts';
import { found } from '../lookups.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';

const LONGEST_DESCRIPTION = 256;
export const POOL_NAME_RULE = 'Its name takes 1 to 128 letters, digits, - and _.';

/** They never change, so they are not stored. */
const BUILT_IN: readonly NodePool[] = [
  plainPool(ALL_NODES_POOL, 'Node pool with all nodes in the cluster.'),
  plainPool('default', 'Default node pool.'),
].map((pool) => ({ ...pool, CreateIndex: 1, ModifyIndex: 1 }));

const builtIn = (name: string): NodePool | undefined => BUILT_IN.find(({ Name }) => Name === name);

export const nodePoolsOf = (state: State): NodePool[] => [...BUILT_IN, ...state.nodePools.find()];

export const nodePoolNamed = (state: State, name: string): NodePool | undefined =>
  builtIn(name) ?? state.nodePools.get(name);

/** A node makes its pool by registering in it. */
export function ensureNodePool(tx: Transaction, name: string): void {
  if (!nodePoolNamed(tx, name)) tx.nodePools.put({ ...UNSTORED, ...plainPool(name) });
}

/** Gives the index of the write. */
export const putNodePool = (server: Server, pool: NodePoolSpec): Promise<number> =>
  server.write('NodePoolUpserted', (tx) => {
    assertNotBuiltIn(pool.Name);
    const complaint = complaintAbout(pool);
    if (complaint) throw new UserError(`Node pool "${pool.Name}" is not valid.`, { code: 'invalid', why: complaint });
    const NodeIdentityTTL = pool.NodeIdentityTTL || plainPool(pool.Name).NodeIdentityTTL;
    return tx.nodePools.put({ ...UNSTORED, ...pool, NodeIdentityTTL }).ModifyIndex;
  });

function complaintAbout({
  Name,
  Description,
  NodeIdentityTTL,
  SchedulerConfiguration,
}: NodePoolSpec): string | undefined {
  if (!isPoolName(Name)) return POOL_NAME_RULE;
  if (Description.length > LONGEST_DESCRIPTION)
    return `Its description is over ${LONGEST_DESCRIPTION} characters long.`;
  if (NodeIdentityTTL < 0) return 'Its node_identity_ttl is negative.';
  if (!SchedulerConfiguration) return undefined;
  return 'Only Nomad Enterprise has a scheduler_config for each pool. Use "nomadish operator scheduler set-config".';
}

/** Gives the index of the write. */
export const deleteNodePool = (server: Server, name: string): Promise<number> =>
  server.write('NodePoolDeleted', (tx) => {
    assertNotBuiltIn(name);
    const pool = found('node pool', tx.nodePools.get(name));
    const nodes = tx.nodes.find().filter(({ NodePool }) => NodePool === name);
    const jobs = tx.jobs.find().filter(({ NodePool, Status }) => NodePool === name && Status !== 'dead');
    const users = [...nodes.map(({ Name }) => `node ${Name}`), ...jobs.map(({ ID }) => `job ${ID}`)];
    if (users.length > 0) {
      throw new UserError(`Node pool "${name}" is in use, so it stays.`, {
        code: 'conflict',
        why: `It has ${users.join(', ')}.`,
        next: 'Remove its nodes and stop its jobs first.',
      });
    }
    tx.nodePools.delete(pool);
    return tx.index;
  });

function assertNotBuiltIn(name: string): void {
  if (builtIn(name)) throw new UserError(`Node pool "${name}" is built in, and cannot change.`, { code: 'invalid' });
}
