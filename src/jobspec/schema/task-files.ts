import { SECOND } from '../../base/time.ts';
import { attr, block, one } from '../fields.ts';
import { bool, duration, integer, text, textList, textMap, word } from '../kinds.ts';
import { atLeast, must, oneOf, present, staysInAllocation } from '../rules.ts';

export const artifact = block({
  GetterSource: attr('source', text, { default: '', check: present('source must be specified') }),
  GetterOptions: attr('options', textMap),
  GetterHeaders: attr('headers', textMap),
  GetterMode: attr('mode', word<'any' | 'file' | 'dir'>(), {
    default: 'any',
    ifEmpty: 'any',
    check: oneOf(['any', 'file', 'dir'], 'invalid artifact mode'),
  }),
  GetterInsecure: attr('insecure', bool, { default: false }),
  RelativeDest: attr('destination', text, { default: 'local/', check: staysInAllocation('destination') }),
  Chown: attr('chown', bool),
});

const changeScript = block({
  Command: attr('command', text, { default: '' }),
  Args: attr('args', textList, { default: [], eager: true }),
  Timeout: attr('timeout', duration, { default: 5 * SECOND, eager: true }),
  FailOnError: attr('fail_on_error', bool, { default: false, eager: true }),
});

const wait = block({
  Min: attr('min', duration, { default: null, diffAs: 'nil if unset' }),
  Max: attr('max', duration, { default: null, diffAs: 'nil if unset' }),
});

export const template = block({
  SourcePath: attr('source', text, { default: '' }),
  DestPath: attr('destination', text, { default: '', check: staysInAllocation('destination') }),
  EmbeddedTmpl: attr('data', text, { default: '' }),
  ChangeMode: attr('change_mode', word<'noop' | 'restart' | 'signal' | 'script'>(), {
    default: 'restart',
    eager: true,
    check: oneOf(['noop', 'signal', 'script', 'restart'], 'Invalid change mode'),
  }),
  ChangeScript: one('change_script', changeScript),
  ChangeSignal: attr('change_signal', text, { default: '' }),
  Once: attr('once', bool, { default: false }),
  Splay: attr('splay', duration, {
    default: 5 * SECOND,
    eager: true,
    check: atLeast(0, 'Must specify positive splay value'),
  }),
  Perms: attr('perms', text, {
    default: '0644',
    eager: true,
    check: must(
      (value) => /^0*[0-7]{0,4}$/.test(value),
      (value) => `Failed to parse ${JSON.stringify(value)} as octal permissions`,
    ),
  }),
  Uid: attr('uid', integer, { default: null }),
  Gid: attr('gid', integer, { default: null }),
  LeftDelim: attr('left_delimiter', text, { default: '{{' }),
  RightDelim: attr('right_delimiter', text, { default: '}}' }),
  Envvars: attr('env', bool, { default: false }),
  VaultGrace: attr('vault_grace', duration, { default: 0 }),
  Wait: one('wait', wait, { diff: 'Template' }),
  ErrMissingKey: attr('error_on_missing_key', bool, { default: false, eager: true }),
});

export const dispatchPayload = block({
  File: attr('file', text, { check: (path) => staysInAllocation('destination')(`local/${path}`) }),
});
