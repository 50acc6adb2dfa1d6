import type { Network, Port, TaskGroup } from '../types.ts';
import { error, type Finding, inBlock, inEach, quote, repeats, warning } from './finding.ts';

const HIGHEST_PORT = 65535;

export const portsOf = (networks: readonly Network[] | null): Port[] =>
  (networks ?? []).flatMap(({ ReservedPorts, DynamicPorts }) => [...(ReservedPorts ?? []), ...(DynamicPorts ?? [])]);

const inPorts = (network: Network, check: (port: Port) => Finding[]): Finding[] => [
  ...inEach(network, 'ReservedPorts', check),
  ...inEach(network, 'DynamicPorts', check),
];

/** Only lengths count, since any character may stand in a name, and `${...}` is yet to be filled in. */
const isDnsName = (name: string): boolean =>
  name === '' ||
  (name.length <= 254 &&
    name
      .replace(/\.$/, '')
      .split('.')
      .every((part) => part !== '' && part.length <= 63));

/** A static port of a host network may be used once in a group, its tasks' own networks included. */
export function checkNetworks(group: TaskGroup): Finding[] {
  const [isRepeatedLabel, isRepeatedArgument] = [repeats(), repeats()];
  const groupLabels = new Set(portsOf(group.Networks).map(({ Label }) => Label));
  const labelOfStatic = new Map<string, string>();

  const checkStatic = ({ Label, Value, HostNetwork, IgnoreCollision }: Port): Finding => {
    if (Value > HIGHEST_PORT) return error(`Port ${Label} (${Value}) cannot be greater than ${HIGHEST_PORT}`, 'Value');
    const key = `${HostNetwork}:${Value}`;
    const holder = labelOfStatic.get(key);
    if (Value !== 0) labelOfStatic.set(key, holder ?? Label);
    return (
      holder !== undefined && !IgnoreCollision && error(`Static port ${Value} already reserved by ${holder}`, 'Value')
    );
  };
  const checkPort = (port: Port, network: Network): Finding[] => [
    isRepeatedLabel(port.Label) && error(`Port label ${port.Label} already in use`),
    checkStatic(port),
    (port.To < -1 || port.To > HIGHEST_PORT) &&
      error(`Port ${quote(port.Label)} cannot be mapped to ${port.To}: the range is -1 to ${HIGHEST_PORT}`, 'To'),
    port.IgnoreCollision &&
      !['', 'host'].includes(network.Mode) &&
      error(`Port ${quote(port.Label)} collision may not be ignored on non-host network mode ${quote(network.Mode)}`),
  ];
  const checkTaskPort = (port: Port): Finding[] => [
    groupLabels.has(port.Label) && error(`Port label ${port.Label} already in use`),
    checkStatic(port),
  ];

  return [
    ...inEach(group, 'Networks', (network) => [
      ...inPorts(network, (port) => checkPort(port, network)),
      !isDnsName(network.Hostname) && error('Hostname is not a valid DNS name', 'Hostname'),
      Object.entries(network.CNI?.Args ?? {})
        .flat()
        .some((text) => text.includes(';')) && error(`invalid ';' character in CNI args`, 'CNI', 'Args'),
      ...Object.keys(network.CNI?.Args ?? {}).map(
        (key) => isRepeatedArgument(key) && error(`duplicate CNI arg ${quote(key)}`, 'CNI', 'Args'),
      ),
      network.MBits > 0 &&
        warning('mbits has been deprecated as of Nomad 0.12.0. Please remove mbits from the network block', 'MBits'),
    ]),
    ...inEach(group, 'Tasks', (task) =>
      inBlock(task, 'Resources', (resources) =>
        inEach(resources, 'Networks', (network) => inPorts(network, checkTaskPort)),
      ),
    ),
  ];
}

/** `dns` and `hostname` reach a task through files in `/etc`, and a `raw_exec` task has the host's. */
export function checkNamesReachTasks(group: TaskGroup): Finding[] {
  const onHost = group.Tasks.filter(({ Driver }) => Driver === 'raw_exec');
  const noEffect = (setting: string, task: string): string =>
    `${setting} has no effect on task ${quote(task)}, since raw_exec uses the host's. Use the exec or docker driver`;
  return inEach(group, 'Networks', ({ DNS, Hostname }) =>
    onHost.flatMap(({ Name }) => [
      DNS !== null && warning(noEffect('dns', Name), 'DNS'),
      Hostname !== '' && warning(noEffect('hostname', Name), 'Hostname'),
    ]),
  );
}
