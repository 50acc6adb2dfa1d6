import type { Gateway } from '../types.ts';
import { error, type Finding, inBlock, inEach, quote, under } from './finding.ts';

type Listener = NonNullable<NonNullable<Gateway['Ingress']>['Listeners']>[number];
type LinkedService = NonNullable<NonNullable<Gateway['Terminating']>['Services']>[number];

export const checkGateway = (gateway: Gateway): Finding[] => [
  [gateway.Ingress, gateway.Terminating, gateway.Mesh].filter(Boolean).length !== 1 &&
    error('One Consul Gateway Configuration must be set: ingress, terminating or mesh'),
  ...inBlock(gateway, 'Proxy', ({ EnvoyGatewayBindAddresses: addresses }) =>
    Object.entries(addresses ?? {}).flatMap(([name, { Address, Port }]) =>
      under(
        ['EnvoyGatewayBindAddresses', name],
        [
          Address === '' && error(`Consul Gateway Bind Address ${quote(name)} must set an address`),
          Port <= 0 && Port !== -1 && error(`Consul Gateway Bind Address ${quote(name)} must set a valid port`),
        ],
      ),
    ),
  ),
  ...inBlock(gateway, 'Ingress', (ingress) => [
    !ingress.Listeners && error('Consul Ingress Gateway requires at least one listener'),
    ...inEach(ingress, 'Listeners', checkListener),
  ]),
  ...inBlock(gateway, 'Terminating', (terminating) => [
    !terminating.Services && error('Consul Terminating Gateway requires at least one service'),
    ...inEach(terminating, 'Services', checkLinkedService),
  ]),
];

const checkListener = (listener: Listener): Finding[] => [
  listener.Port <= 0 && error('Consul Ingress Listener requires a valid port', 'Port'),
  !listener.Services && error('Consul Ingress Listener requires one or more services'),
  ...inEach(listener, 'Services', ({ Name, Hosts }) => {
    const isTcp = listener.Protocol === 'tcp';
    return [
      Name === '' && error('Consul Ingress Service requires a name'),
      isTcp &&
        Name === '*' &&
        error('Consul Ingress Service doesn\'t support wildcard name for "tcp" protocol', 'Name'),
      isTcp &&
        Hosts &&
        error('Consul Ingress Service doesn\'t support associating hosts to a service for the "tcp" protocol', 'Hosts'),
      !isTcp &&
        Hosts &&
        Name === '*' &&
        error('Consul Ingress Service with a wildcard name cannot have hosts', 'Hosts'),
    ];
  }),
];

const checkLinkedService = ({ Name, CAFile, CertFile, KeyFile, SNI }: LinkedService): Finding[] => [
  Name === '' && error('Consul Linked Service requires a name'),
  (CertFile || KeyFile || SNI) && !CAFile && error('Consul Linked Service TLS requires ca_file'),
  !CertFile !== !KeyFile && error('Consul Linked Service TLS needs both cert_file and key_file, or neither'),
];
