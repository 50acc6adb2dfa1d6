import { attr, block, label, many, one, unstored } from '../fields.ts';
import { bool, integer, natural, text, textList } from '../kinds.ts';
import { atLeast, oneOf, present } from '../rules.ts';
import { network } from './network.ts';
import { affinity, constraint } from './placement.ts';

const device = block({
  Name: label({ check: present('device name must be given as one of: type, vendor/type, or vendor/type/name') }),
  Count: attr('count', natural, { default: 1 }),
  Constraints: many('constraint', constraint, { diff: false }),
  Affinities: many('affinity', affinity, { diff: false }),
});

const numa = block({
  Affinity: attr('affinity', text, { ifEmpty: 'none', check: oneOf(['none', 'prefer', 'require'], 'numa affinity') }),
  Devices: attr('devices', textList),
});

export const resources = block({
  /** MHz. Unless `Cores` is set, the default is `DEFAULT_CPU_MHZ`. */
  CPU: attr('cpu', integer, { default: 0, replaces: true }),
  Cores: attr('cores', integer, { default: 0, replaces: true }),
  MemoryMB: attr('memory', integer, {
    default: 300,
    replaces: true,
    check: atLeast(10, (value) => `minimum MemoryMB value is 10; got ${value}`),
  }),
  MemoryMaxMB: attr('memory_max', integer, { default: 0, replaces: true }),
  DiskMB: attr('disk', integer, { default: 0, ignored: 'Set "size" in the group\'s "ephemeral_disk" instead.' }),
  Networks: many('network', network, { replaces: true, diff: 'Network' }),
  Devices: many('device', device, { replaces: true, diff: 'Device', matchBy: ['Name'] }),
  NUMA: one('numa', numa, { replaces: true }),
  SecretsMB: attr('secrets', integer, {
    default: 0,
    replaces: true,
    check: atLeast(0, (value) => `SecretsMB value (${value}) cannot be negative`),
  }),
  IOPS: attr('iops', integer, { default: 0 }),
});

export const DEFAULT_CPU_MHZ = 100;

export const logs = block({
  MaxFiles: attr('max_files', integer, {
    default: 10,
    check: atLeast(1, (value) => `minimum number of files is 1; got ${value}`),
  }),
  MaxFileSizeMB: attr('max_file_size', integer, {
    default: 10,
    check: atLeast(1, (value) => `minimum file size is 1MB; got ${value}`),
  }),
  Enabled: unstored(attr('enabled', bool, { default: null, ignored: 'Use "disabled" instead.' })),
  Disabled: attr('disabled', bool, { default: false, replaces: true }),
});
