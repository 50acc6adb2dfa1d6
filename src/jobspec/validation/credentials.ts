import { isDefaultIdentity } from '../schema/credentials.ts';
import type { Identity, Task } from '../types.ts';
import { error, type Finding, inBlock, inEach, quote, repeats, warning } from './finding.ts';

export const checkCredentials = (task: Task): Finding[] => [
  ...checkSecrets(task),
  ...inBlock(task, 'Identity', (identity) => [
    ...checkIdentity(identity),
    identity.TTL > 0 && error('ttl for default identity not yet supported', 'TTL'),
  ]),
  ...inEach(task, 'Identities', (identity) => [
    ...checkIdentity(identity),
    isDefaultIdentity(identity) && error('Duplicate default identities found'),
    identity.Name.startsWith('vault_') && !task.Vault && warning('The task has this identity, but no vault block'),
    !identity.Audience && warning('identities without an audience are insecure'),
    ...identityWarnings(identity),
  ]),
];

export const identityWarnings = ({ Audience, TTL, Env, ChangeMode }: Identity): Finding[] => [
  (Audience?.length ?? 0) > 1 &&
    warning('while multiple audiences is allowed, it is more secure to use 1 audience per identity', 'Audience'),
  TTL === 0 && warning('identities without an expiration are insecure'),
  Env &&
    ChangeMode !== 'restart' &&
    warning('using env=true without change_mode="restart" may result in task not getting updated identity', 'Env'),
];

const checkIdentity = ({ Name, Audience, File, Filepath, ChangeMode, ChangeSignal }: Identity): Finding[] => [
  !/^[\w-]{1,128}$/.test(Name) && error(`invalid identity name ${quote(Name)}`, 'Name'),
  Filepath !== '' && !File && error('file parameter must be true in order to specify filepath', 'Filepath'),
  ChangeMode === 'signal' &&
    ChangeSignal === '' &&
    error('change_signal must be specified when using change_mode="signal"'),
  ChangeMode !== 'signal' &&
    ChangeSignal !== '' &&
    error('can only use change_signal with change_mode="signal"', 'ChangeSignal'),
  Audience?.includes('') && error('an empty string is an invalid audience', 'Audience'),
];

function checkSecrets(task: Task): Finding[] {
  const isRepeated = repeats();
  return inEach(task, 'Secrets', ({ Name, Provider, Env, Config }) => {
    const isBuiltIn = Provider === 'nomad' || Provider === 'vault';
    return [
      isRepeated(Name) && error(`Duplicate secret ${quote(Name)} found`),
      Provider === 'vault' && !task.Vault && error(`Secret ${quote(Name)} has provider "vault" but no vault block`),
      isBuiltIn && Env && error(`${Provider} provider cannot use the env block`, 'Env'),
      !isBuiltIn && Config && error(`custom plugin provider ${Provider} cannot use the config block`, 'Config'),
    ];
  });
}

const CONFIG_KEY_OF_PROVIDER = new Map([
  ['nomad', 'namespace'],
  ['vault', 'engine'],
]);

export const checkSecretConfigs = (task: Task): Finding[] =>
  inEach(task, 'Secrets', ({ Name, Provider, Config }) => {
    const known = CONFIG_KEY_OF_PROVIDER.get(Provider);
    const others = known ? Object.keys(Config ?? {}).filter((key) => key !== known) : [];
    return others.map((key) =>
      warning(
        `${quote(key)} has no effect on secret ${quote(Name)}, whose config takes only "${known}".`,
        'Config',
        key,
      ),
    );
  });
