import { isDeepStrictEqual } from 'node:util';
import type { Allocation } from '../../model/allocations/allocation.ts';
import { isAbsent, type Node } from '../../model/nodes/node.ts';
import type { Indexed } from '../../model/record.ts';
import type { ConsulInstance } from '../../model/services/consul.ts';
import { healthRow, nodeJson, serviceJson } from '../../model/services/consul-shapes.ts';
import { leadsTo, type ServiceRegistration } from '../../model/services/service.ts';
import type { Change, Changes } from '../../state/changes.ts';
import type { State } from '../../state/tables.ts';
import type { CatalogEntry, CatalogSource } from '../../template/consul-source.ts';
import { consulInstances, consulNodes, isCalled, meshEntrances } from '../catalog/consul.ts';

interface Question {
  /** Whether a registration belongs in the answer. */
  readonly isAbout: (service: ServiceRegistration) => boolean;
  /** Those whose checks and nodes were in the last answer. */
  readonly shown: readonly ServiceRegistration[];
}

/** What one task's templates read of Consul's catalog, and whether a write may have changed any of that. */
export function catalogFor(
  state: State,
  { NodeName }: Pick<Allocation, 'NodeName'>,
): { source: CatalogSource; isChangedBy(changes: Changes): boolean } {
  const questions = new Map<string, Question>();
  let askedForNodes = false;

  function answer(key: string, isAbout: Question['isAbout'], instances: readonly ConsulInstance[]): CatalogEntry[] {
    questions.set(key, { isAbout, shown: instances.map(({ service }) => service) });
    return instances.map(healthRow).map(({ Node, Service, Checks }) => ({
      Node: unindexed(Node),
      Service: unindexed(Service),
      Checks: Checks.map(unindexed),
    }));
  }

  const source: CatalogSource = {
    consulInstances: (name) =>
      answer(`service ${name}`, (service) => isCalled(service, name), consulInstances(state, name)),
    meshEntrances: (name) => answer(`mesh ${name}`, (service) => leadsTo(service, name), meshEntrances(state, name)),
    consulServices(nodeId) {
      const isAbout = ({ NodeID }: ServiceRegistration): boolean => nodeId === undefined || NodeID === nodeId;
      questions.set(`node ${nodeId}`, { isAbout, shown: [] });
      return consulInstances(state).flatMap(({ service }) => (isAbout(service) ? unindexed(serviceJson(service)) : []));
    },
    consulNodes() {
      askedForNodes = true;
      return consulNodes(state).map(nodeJson).map(unindexed);
    },
    ownNodeName: () => NodeName,
  };

  function isChangedBy(changes: Changes): boolean {
    if (questions.size === 0 && !askedForNodes) return false;
    const registrations = changes.in(state.services).flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
    const nodes = idsOfChanged(changes.in(state.nodes), asSeen);
    const allocations = idsOfChanged(changes.in(state.allocations), ({ Checks }) => Checks);
    const isAffected = ({ isAbout, shown }: Question): boolean =>
      registrations.some((service) => service.Provider === 'consul' && isAbout(service)) ||
      shown.some(({ NodeID, AllocID }) => nodes.has(NodeID) || allocations.has(AllocID));
    return (askedForNodes && nodes.size > 0) || [...questions.values()].some(isAffected);
  }

  return { source, isChangedBy };
}

/** An index moves with much that a template cannot see, and would have it rendered again for nothing. */
const unindexed = <Row extends Indexed>({ CreateIndex: _, ModifyIndex: __, ...rest }: Row): Omit<Row, keyof Indexed> =>
  rest;

const asSeen = (node: Node): unknown => [unindexed(nodeJson(node)), isAbsent(node)];

function idsOfChanged<Row extends { readonly ID: string }>(
  changes: readonly Change<Row>[],
  partOf: (row: Row) => unknown,
): Set<string | undefined> {
  const changed = changes.filter(
    ({ before, after }) => !isDeepStrictEqual(before && partOf(before), after && partOf(after)),
  );
  return new Set(changed.map(({ before, after }) => (before ?? after)?.ID));
}
