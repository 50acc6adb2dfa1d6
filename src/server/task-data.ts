import type { Allocation } from '../model/allocation.ts';
import type { Change } from '../state/changes.ts';
import type { TaskData } from '../template/task-data.ts';
import type { Server } from './server.ts';
import { listVariables, readVariable } from './variables.ts';

/** What a task's templates read. It remembers what was asked, so that a change wakes only those whom it concerns. */
export function dataFor(server: Server, { Namespace }: Allocation): TaskData {
  const { variables, services } = server.state;
  const prefixes = new Set<string>();
  const serviceNames = new Set<string | undefined>();
  const concerns = <Row>(changes: readonly Change<Row>[], isAsked: (row: Row) => boolean): boolean =>
    changes.some(({ before, after }) => [before, after].some((row) => row !== undefined && isAsked(row)));
  return {
    variable(path, namespace) {
      prefixes.add(path);
      return readVariable(server, namespace, path);
    },
    variables(prefix, namespace) {
      prefixes.add(prefix);
      return listVariables(server, namespace, prefix);
    },
    nomadServices(name) {
      serviceNames.add(name);
      return services.find({ name, namespace: Namespace });
    },
    watch: (onChange) =>
      server.subscribe((changes) => {
        const isNews =
          concerns(changes.in(variables), ({ Path }) => [...prefixes].some((prefix) => Path.startsWith(prefix))) ||
          concerns(
            changes.in(services),
            ({ ServiceName }) => serviceNames.has(ServiceName) || serviceNames.has(undefined),
          );
        if (isNews) onChange();
      }),
  };
}
