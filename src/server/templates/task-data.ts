import type { Rights } from '../../acl/rights.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { Change } from '../../state/changes.ts';
import { isCutShort, NAME_ITEM, standInName, standInPath, standInPrefix } from '../../template/stand-in-path.ts';
import type { TaskData } from '../../template/task-data.ts';
import type { Server } from '../server.ts';
import { listVariables, readVariable } from '../variables/variables.ts';
import { denialOf, templateRights } from './access.ts';
import { catalogFor } from './task-catalog.ts';

/** What a task's templates read. It remembers what was asked, so that a change wakes only those whom it concerns. */
export function dataFor(server: Server, allocation: Allocation, taskName: string): TaskData {
  const { variables, services, aclPolicies, allocations } = server.state;
  const prefixes = new Set<string>();
  const serviceNames = new Set<string | undefined>();
  const catalog = catalogFor(server.state, allocation);
  const rights = (): Pick<Rights, 'onVariable'> => templateRights(server, allocation, taskName);
  const concerns = <Row>(changes: readonly Change<Row>[], isAsked: (row: Row) => boolean): boolean =>
    changes.some(({ before, after }) => [before, after].some((row) => row !== undefined && isAsked(row)));
  const movesToAnotherVersion = ({ before, after }: Change<{ ID: string; JobModifyIndex: number }>): boolean =>
    after?.ID === allocation.ID && after.JobModifyIndex !== before?.JobModifyIndex;
  return {
    ...catalog.source,
    variable(path, namespace) {
      prefixes.add(path);
      return rights().onVariable(namespace, path, 'read')
        ? readVariable(server, namespace, path)
        : denialOf(allocation, namespace, path, 'read');
    },
    variables(prefix, namespace) {
      prefixes.add(prefix);
      const { onVariable } = rights();
      const mayList = (path: string): boolean => onVariable(namespace, path, 'list');
      const listed = listVariables(server, namespace, prefix).filter(({ Path }) => mayList(Path));
      // The answer must not tell whether anything is hidden.
      const isAllowed = listed.length > 0 || mayList(prefix) || mayList(`${prefix}/`);
      return isAllowed ? listed : denialOf(allocation, namespace, prefix, 'list');
    },
    // The prefix is the whole of the rule: these are there for every job of the namespace.
    standIn: (service) => ({
      read(name) {
        const path = standInPath(service, name);
        prefixes.add(path);
        return readVariable(server, allocation.Namespace, path);
      },
      names(start) {
        const prefix = standInPrefix(service, start);
        prefixes.add(prefix);
        return listVariables(server, allocation.Namespace, prefix).flatMap(({ Path }) => {
          const name = isCutShort(Path)
            ? readVariable(server, allocation.Namespace, Path)?.Items[NAME_ITEM]
            : standInName(service, Path);
          return name?.startsWith(start) && standInPath(service, name) === Path ? name : [];
        });
      },
    }),
    nomadServices(name) {
      serviceNames.add(name);
      return services.find({ name, namespace: allocation.Namespace }).filter(({ Provider }) => Provider === 'nomad');
    },
    watch: (onChange) =>
      server.subscribe((changes) => {
        const isNews =
          catalog.isChangedBy(changes) ||
          (prefixes.size > 0 &&
            (changes.touches(aclPolicies) || changes.in(allocations).some(movesToAnotherVersion))) ||
          concerns(changes.in(variables), ({ Path }) => [...prefixes].some((prefix) => Path.startsWith(prefix))) ||
          concerns(
            changes.in(services),
            ({ Provider, ServiceName }) =>
              Provider === 'nomad' && (serviceNames.has(ServiceName) || serviceNames.has(undefined)),
          );
        if (isNews) onChange();
      }),
  };
}
