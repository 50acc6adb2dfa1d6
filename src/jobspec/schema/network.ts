import { API_ONLY, attr, block, label, many, one, shorthand } from '../fields.ts';
import { bool, integer, text, textList, textMap } from '../kinds.ts';

export const port = block({
  Label: label(),
  Value: attr('static', integer),
  To: attr('to', integer),
  HostNetwork: attr('host_network', text, { ifEmpty: 'default' }),
  IgnoreCollision: attr('ignore_collision', bool),
});

const dynamicPort = block({
  ...port.fields,
  Value: { ...port.fields.Value, diff: false },
  IgnoreCollision: { ...port.fields.IgnoreCollision, diff: false },
});

const dns = block({
  Servers: attr('servers', textList, { diffAs: 'joined' }),
  Searches: attr('searches', textList, { diffAs: 'joined' }),
  Options: attr('options', textList, { diffAs: 'joined' }),
});

const cni = block({ Args: attr('args', textMap, { asArgument: 'only', diffAs: 'bare fields' }) });

export const network = block(
  {
    Mode: attr('mode', text, { replaces: true }),
    Device: attr('device', text, { diff: false, ignored: 'Choose an interface with a port\'s "host_network".' }),
    CIDR: attr('cidr', text, { diff: false }),
    IP: attr('ip', text, { diff: false }),
    DNS: one('dns', dns, { replaces: true }),
    ReservedPorts: many(API_ONLY, port, { replaces: true, diff: 'Static Port' }),
    DynamicPorts: many(API_ONLY, dynamicPort, { replaces: true, diff: 'Dynamic Port' }),
    Hostname: attr('hostname', text, { replaces: true }),
    MBits: attr('mbits', integer, { default: 0, replaces: true, diff: false }),
    CNI: one('cni', cni, { replaces: true, diff: 'CNIConfig', unlistedIfBlank: true }),
    reserved_ports: shorthand(many('reserved_ports', port, { ignored: 'Write a "port" block with "static" instead.' })),
    ports: shorthand(many('port', port)),
  },
  (given) => {
    const ports = given.ports ?? [];
    const reserved = ports.filter(({ Value }) => (Value ?? 0) > 0);
    const dynamic = ports.filter(({ Value }) => (Value ?? 0) <= 0);
    return {
      ...given,
      ReservedPorts: reserved.length > 0 ? reserved : null,
      DynamicPorts: dynamic.length > 0 ? dynamic : null,
    };
  },
);
