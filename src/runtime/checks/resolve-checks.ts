import { checksOf } from '../../model/services/check.ts';
import { isSidecar } from '../../model/services/service.ts';
import { resolveServices, type ServiceOwner } from '../allocation/service-catalog.ts';
import { endpointOf } from '../network/endpoints.ts';
import { interpolate } from '../task/interpolate.ts';
import type { ProbeTarget } from './probe.ts';

/** A check of one allocation, ready to run. */
export interface ResolvedCheck extends ProbeTarget {
  readonly id: string;
  readonly allocationName: string;
  readonly serviceId: string;
  readonly serviceName: string;
  readonly task: string | undefined;
}

/** The checks of one task's services or, with no task, of the group's. As in Nomad, `body` is sent as written. */
export function resolveChecks(owner: ServiceOwner, task: string | undefined): ResolvedCheck[] {
  const { allocation } = owner;
  const declared = checksOf(allocation).filter((each) => each.task === task);
  if (declared.length === 0) return [];
  const known = owner.variables();
  const resolve = (text: string): string => interpolate(text, known);
  return declared.flatMap(({ id, check, service, isOfSidecar }) => {
    const headers = Object.entries(check.Header ?? {}).map(([name, values]) => [resolve(name), values?.map(resolve)]);
    const label = resolve(check.PortLabel || service.PortLabel);
    // A check does not take its service's address mode.
    const { address, port } = endpointOf(check.AddressMode || 'host', label, owner);
    const instances = resolveServices({ ...owner, services: [service], variables: () => known });
    return instances
      .filter((each) => isSidecar(each) === isOfSidecar)
      .map((instance) => ({
        id,
        allocationName: allocation.Name,
        serviceId: instance.ID,
        serviceName: instance.ServiceName,
        task,
        provider: service.Provider,
        host: service.Address && !check.AddressMode ? instance.Address : address,
        port,
        check: {
          ...check,
          Name: resolve(check.Name),
          Path: resolve(check.Path),
          Protocol: resolve(check.Protocol),
          Method: resolve(check.Method),
          TaskName: task ?? check.TaskName,
          GRPCService: resolve(check.GRPCService),
          TLSServerName: resolve(check.TLSServerName),
          Header: Object.fromEntries(headers),
        },
      }));
  });
}
