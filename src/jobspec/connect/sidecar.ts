// What a sidecar is to the catalog.

import { SECOND } from '../../base/time.ts';
import { withDefaults } from '../defaults.ts';
import { check } from '../schema/service.ts';
import type { Check, Service } from '../types.ts';
import { proxyNameFor } from './roles.ts';

/** Consul adds this to the name and to the id of the service. */
export const SIDECAR_SUFFIX = '-sidecar-proxy';

export const sidecarPortLabel = (service: Service): string =>
  service.Connect?.SidecarService?.Port || proxyNameFor(service);

/** The check that a sidecar has without the job's asking for it. */
export function listeningCheckOf(service: Service): Check | undefined {
  const sidecar = service.Connect?.SidecarService;
  if (!sidecar || sidecar.DisableDefaultTCPCheck) return undefined;
  return {
    ...withDefaults(check, {}),
    Name: 'Connect Sidecar Listening',
    Type: 'tcp',
    PortLabel: sidecarPortLabel(service),
    AddressMode: 'host',
    Interval: 10 * SECOND,
    Timeout: 10 * SECOND,
  };
}
