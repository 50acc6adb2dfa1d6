import { UserError } from '../base/errors.ts';
import { printable } from '../base/words.ts';
import { isNamespaceName, plainNamespace } from '../model/access/namespace.ts';
import { isPoolName } from '../model/nodes/node-pool.ts';
import { type MachineSize, type Site, type SiteAdditions, withSupplies } from '../model/nodes/site.ts';
import { UNSTORED } from '../model/record.ts';
import { ensureFolderVolume } from './csi/volumes.ts';
import { bullets } from './jobs/admission.ts';
import { NAMESPACE_NAME_RULE, namespaceNamed, namespaceNames } from './namespace-lookups.ts';
import { ensureChosenNode } from './nodes/local-nodes.ts';
import { putNode } from './nodes/nodes.ts';
import { ensureNodePool, nodePoolsOf, POOL_NAME_RULE } from './nodes/pools.ts';
import type { Server } from './server.ts';
import { addSuppliedNames, nodeSuppliesOf, regionsOf } from './supplies.ts';

const LONGEST_NAME = 512;
const NAME_RULE = `Its name takes 1 to ${LONGEST_NAME} characters, and no control characters.`;
const isName = (name: string): boolean => name.length <= LONGEST_NAME && /^\P{Cc}+$/u.test(name);

/** The part of the site that the store knows. The rest is the nodes' to say. */
export const storedSite = (server: Server): Omit<Site, 'Nodes' | 'Machine' | 'FreshNode' | 'HasAddressPerNode'> => ({
  ...nodeSuppliesOf(server, server.state),
  Regions: regionsOf(server),
  Namespaces: namespaceNames(server.state),
  NodePools: nodePoolsOf(server.state).map(({ Name }) => Name),
  CSIVolumes: server.state.csiVolumes.find().map(({ Namespace, ID }) => ({ Namespace, ID })),
});

/** One write, so all or nothing. The new nodes are recorded, and are the caller's to start. */
export const addToSite = (server: Server, additions: SiteAdditions, machine: MachineSize): Promise<void> =>
  server.write('NodeRegistration', (tx) => {
    const complaints = [...complaintsAbout(additions, machine)];
    if (complaints.length > 0)
      throw new UserError('Nothing was added to the cluster.', { code: 'invalid', why: bullets(complaints) });
    const { Regions = [], Namespaces = [], NodePools = [], Nodes = [], CSIVolumes = [] } = additions;
    for (const name of Namespaces)
      if (!namespaceNamed(tx, name)) tx.namespaces.put({ ...UNSTORED, ...plainNamespace(name) });
    for (const name of NodePools) ensureNodePool(tx, name);
    for (const key of CSIVolumes) ensureFolderVolume(tx, key);
    for (const choices of Nodes) ensureChosenNode(tx, choices);
    // In a job, `global` stands for whichever region it is sent to.
    addSuppliedNames(tx, { ...additions, Regions: Regions.filter((name) => name !== 'global') });
    const supplies = nodeSuppliesOf(server, tx);
    for (const node of tx.nodes.find()) {
      const supplied = withSupplies(node, supplies);
      if (supplied !== node) putNode(tx, supplied);
    }
  });

function* complaintsAbout(additions: SiteAdditions, machine: MachineSize): Generator<string> {
  const { Regions, Namespaces, NodePools, Nodes = [], HostNetworks, HostVolumes, CSIVolumes } = additions;
  const kinds = [
    ['Region', Regions, isName, NAME_RULE],
    ['Namespace', Namespaces, isNamespaceName, NAMESPACE_NAME_RULE],
    ['Node pool', NodePools, isPoolName, POOL_NAME_RULE],
    ['Node', Nodes.map(({ Name }) => Name), isName, NAME_RULE],
    ['Host network', HostNetworks, isName, NAME_RULE],
    ['Host volume', HostVolumes, isName, NAME_RULE],
    ['CSI volume', CSIVolumes?.map(({ ID }) => ID), isName, NAME_RULE],
  ] as const;
  for (const [noun, names = [], isValid, rule] of kinds)
    for (const name of names) if (!isValid(name)) yield `${noun} "${printable(name)}" is not valid. ${rule}`;
  // MHz are only shares of the CPU's time, so a node may offer more than there are. Memory is not so.
  for (const { Name, MemoryMB = 0 } of Nodes) {
    if (MemoryMB > machine.MemoryMB)
      yield `Node "${Name}" cannot offer ${MemoryMB} MiB: the machine has ${machine.MemoryMB}.`;
  }
}
