import { formatDuration, SECOND } from '../../base/time.ts';
import { didYouMean } from '../../base/words.ts';
import type { Check, Service, Task, TaskGroup } from '../types.ts';
import { identityWarnings } from './credentials.ts';
import { error, type Finding, inBlock, inEach, quote, repeats, warning } from './finding.ts';
import { portsOf } from './network.ts';

const CHECK_TYPES = ['http', 'tcp', 'grpc', 'script'];

const SERVICE_KINDS = ['api-gateway', 'ingress-gateway', 'terminating-gateway', 'mesh-gateway'];

const HTTP_METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'CONNECT', 'OPTIONS', 'TRACE'];

/** What Nomad leaves to Consul's checks. */
const CONSUL_ONLY = {
  SuccessBeforePassing: 'success_before_passing',
  FailuresBeforeCritical: 'failures_before_critical',
  FailuresBeforeWarning: 'failures_before_warning',
  TLSServerName: 'tls_server_name',
} as const;

const onlyForConsul = (what: string, key: string): Finding =>
  warning(`Nomad would refuse ${what} under provider = "nomad", though nomadish runs it`, key);

const isHostname = (name: string): boolean =>
  /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/i.test(name.replace(/\$\{[\w.-]+\}/g, 'ENV-VAR'));

/** Checks the services of a group, or of one of its tasks. */
export function checkServices(group: TaskGroup, task?: Task): Finding[] {
  if (!(task ?? group).Services) return [];
  const isRepeated = repeats();
  const labels = [...portsOf(group.Networks), ...portsOf(task?.Resources.Networks ?? null)].map(({ Label }) => Label);
  return inEach(task ?? group, 'Services', (service) => [
    isRepeated(JSON.stringify([service.Name, service.PortLabel])) && error('service is duplicate'),
    ...checkService(service),
    ...(task ? checkInTask(service, task, labels) : checkInGroup(service, group)),
  ]);
}

function checkService(service: Service): Finding[] {
  const { Name, Address, AddressMode, Provider, Connect, Identity } = service;
  return [
    !isHostname(Name) &&
      error(`Service name must be valid per RFC 1123: at most 63 letters, digits and dashes: ${quote(Name)}`, 'Name'),
    Address !== '' &&
      AddressMode !== 'auto' &&
      error('Service address_mode must be "auto" if address is set', 'AddressMode'),
    Provider === 'consul' &&
      service.Kind !== '' &&
      !SERVICE_KINDS.includes(service.Kind) &&
      error(`Invalid service kind: ${quote(service.Kind)} (must be one of: ${SERVICE_KINDS.join(', ')})`, 'Kind'),
    Provider === 'nomad' && Connect && error('Service with provider nomad cannot include Connect blocks', 'Connect'),
    Identity && Provider === 'nomad' && error('Service with provider nomad cannot have an identity', 'Identity'),
    ...inBlock(service, 'Identity', identityWarnings),
    Identity && !Identity.Audience && error('Service identity must provide at least one target aud value', 'Identity'),
    ...inEach(service, 'Checks', (check) => checkCheck(check, service)),
  ];
}

function checkInTask(service: Service, task: Task, labels: readonly string[]): Finding[] {
  const isRepeatedCheck = repeats();
  const checkPort = (label: string, addressMode: string): Finding =>
    label !== '' &&
    !labels.includes(label) &&
    !(addressMode === 'driver' && /^\d+$/.test(label)) &&
    error(`port label ${quote(label)} does not exist.${didYouMean(label, labels)}`, 'PortLabel');
  const checkMode = ({ AddressMode }: Service | Check): Finding =>
    AddressMode.startsWith('alloc') &&
    error(
      `cannot use address_mode=${quote(AddressMode)}, only services defined in a "group" block can use this mode`,
      'AddressMode',
    );
  return [
    service.Connect && error('cannot have "connect" block, only services defined in a "group" block can', 'Connect'),
    checkMode(service),
    service.TaskName !== task.Name &&
      error(`may only specify task the service belongs to, got ${quote(service.TaskName)}`, 'TaskName'),
    checkPort(service.PortLabel, service.AddressMode),
    ...inEach(service, 'Checks', (check) => [
      checkMode(check),
      isRepeatedCheck(check.Name) && error('check is duplicate'),
      check.Expose && error('only the check of a group service can be exposed', 'Expose'),
      check.Type !== 'script' && checkPort(check.PortLabel, check.AddressMode),
      check.PortLabel === '' &&
        check.Type !== 'script' &&
        check.AddressMode !== 'driver' &&
        /^\d+$/.test(service.PortLabel) &&
        error(`cannot use a numeric port ${service.PortLabel} without setting address_mode="driver"`),
    ]),
  ];
}

function checkInGroup(service: Service, group: TaskGroup): Finding[] {
  const checkMode = ({ AddressMode }: Service | Check): Finding =>
    AddressMode === 'driver' &&
    error('cannot use address_mode="driver", only services defined in a "task" block can use this mode', 'AddressMode');
  return [
    checkMode(service),
    ...inEach(service, 'Checks', (check) => [
      checkMode(check),
      check.Type === 'script' &&
        check.TaskName === '' &&
        error('a script check, or its service, must specify task parameter'),
      check.TaskName !== '' &&
        !group.Tasks.some(({ Name }) => Name === check.TaskName) &&
        error(`refers to non-existent task ${check.TaskName}`, 'TaskName'),
    ]),
  ];
}

function checkCheck(check: Check, service: Service): Finding[] {
  const type = check.Type.toLowerCase();
  if (!CHECK_TYPES.includes(type))
    return [error(`invalid check type (${quote(check.Type)}), must be one of ${CHECK_TYPES.join(', ')}`, 'Type')];
  return [
    type !== 'script' &&
      !check.PortLabel &&
      !service.PortLabel &&
      error('check requires a port but neither check nor service have a port'),
    type === 'http' && check.Path === '' && error('http type must have http path'),
    type === 'http' && checkPath(check.Path),
    type === 'script' && check.Command === '' && error('script type must have a valid script path'),
    type === 'script' &&
      Math.max(check.SuccessBeforePassing, check.FailuresBeforeCritical, check.FailuresBeforeWarning) > 0 &&
      error('a script check cannot count successes or failures'),
    checkPeriod('interval', check.Interval, 'Interval'),
    checkPeriod('timeout', check.Timeout, 'Timeout'),
    ...checkRestartAgainstUpdate(check),
    ...(service.Provider === 'nomad' ? checkNomadCheck(check) : []),
  ];
}

function checkPath(path: string): Finding {
  if (/^[^/?#]*:/.test(path)) return error('http type must have relative http path', 'Path');
  const isValid = !/\p{Cc}/u.test(path) && !/%(?![\da-f]{2})/i.test(path.replace(/\?[^#]*/, ''));
  return !isValid && error('http type must have valid http path', 'Path');
}

function checkPeriod(name: string, period: number, key: string): Finding {
  if (period === 0) return error(`missing required value ${name}. It cannot be less than 1s`);
  return period < SECOND && error(`${name} (${formatDuration(period)}) cannot be less than 1s`, key);
}

function checkRestartAgainstUpdate({ OnUpdate, CheckRestart }: Check): Finding[] {
  const conflicts =
    CheckRestart && (OnUpdate === 'ignore' || (OnUpdate === 'ignore_warnings' && !CheckRestart.IgnoreWarnings));
  return [
    conflicts && error(`on_update value ${quote(OnUpdate)} is not compatible with this check_restart`, 'OnUpdate'),
  ];
}

const checkNomadCheck = (check: Check): Finding[] => [
  ['grpc', 'script'].includes(check.Type.toLowerCase()) && onlyForConsul(`a ${check.Type} check`, 'Type'),
  check.Expose && error('expose may only be set for Consul service checks', 'Expose'),
  ...Object.entries(CONSUL_ONLY).map(
    ([key, name]) => check[key as keyof typeof CONSUL_ONLY] && onlyForConsul(name, key),
  ),
  check.Type === 'http' &&
    !HTTP_METHODS.includes(check.Method.toUpperCase() || 'GET') &&
    error(`method type ${quote(check.Method)} not supported in Nomad http check`, 'Method'),
  check.OnUpdate === 'ignore_warnings' && onlyForConsul('on_update = "ignore_warnings"', 'OnUpdate'),
  check.CheckRestart?.IgnoreWarnings && onlyForConsul('ignore_warnings in check_restart', 'CheckRestart'),
  check.AddressMode === 'driver' && onlyForConsul('a check\'s address_mode = "driver"', 'AddressMode'),
];
