import { attr, block, label, unstored } from '../fields.ts';
import { bool, duration, freeform, text, textList, textMap } from '../kinds.ts';
import { atLeast, must, oneOf, present } from '../rules.ts';

export const identity = block({
  Name: attr('name', text),
  Audience: attr('aud', textList),
  ChangeMode: attr('change_mode', text, { check: oneOf(['noop', 'restart', 'signal', ''], 'invalid change_mode') }),
  ChangeSignal: attr('change_signal', text),
  Env: attr('env', bool),
  File: attr('file', bool),
  Filepath: attr('filepath', text),
  ServiceName: attr('service_name', text),
  TTL: attr('ttl', duration, { check: atLeast(0, 'ttl must be >= 0') }),
});

export const isDefaultIdentity = ({ Name }: { readonly Name: string | null }): boolean => !Name || Name === 'default';

export const vault = block({
  Policies: unstored(attr('policies', textList, { ignored: 'A task gets the policies of its "role".' })),
  Role: attr('role', text),
  Namespace: attr('namespace', text, { default: '' }),
  Cluster: attr('cluster', text, { ifEmpty: 'default' }),
  Env: attr('env', bool, { default: true, eager: true }),
  DisableFile: attr('disable_file', bool, { default: false, eager: true }),
  ChangeMode: attr('change_mode', text, {
    default: 'restart',
    ifEmpty: 'restart',
    eager: true,
    check: oneOf(['noop', 'restart', 'signal'], 'Unknown change mode'),
  }),
  ChangeSignal: attr('change_signal', text, { default: 'SIGHUP' }),
  AllowTokenExpiration: attr('allow_token_expiration', bool, { default: false }),
});

export const consul = block({
  Namespace: attr('namespace', text),
  Cluster: attr('cluster', text, { ifEmpty: 'default' }),
  Partition: attr('partition', text),
});

export const secret = block({
  Name: label({
    check: must((name) => /^\w{1,128}$/.test(name), 'secret name must be 1 to 128 letters, digits or underscores'),
  }),
  Provider: attr('provider', text, { check: present('secret provider cannot be empty') }),
  Path: attr('path', text, { check: present('secret path cannot be empty') }),
  Config: attr('config', freeform, { diffAs: 'fields' }),
  Env: attr('env', textMap),
});
