import { SECOND } from '../../base/time.ts';
import { attr, block, label, one } from '../fields.ts';
import { bool, duration, integer, text, textList } from '../kinds.ts';
import { atLeast, oneOf, present } from '../rules.ts';

export const ephemeralDisk = block({
  Sticky: attr('sticky', bool, { default: false }),
  Migrate: attr('migrate', bool, { default: false }),
  SizeMB: attr('size', integer, {
    default: 300,
    check: atLeast(10, (value) => `minimum DiskMB value is 10; got ${value}`),
  }),
});

export const mountOptions = block({
  FSType: attr('fs_type', text),
  MountFlags: attr('mount_flags', textList),
});

export const volume = block({
  Name: label(),
  Type: attr('type', text, { check: oneOf(['host', 'csi'], 'volume has unrecognized type') }),
  Source: attr('source', text, { check: present('volume has an empty source') }),
  ReadOnly: attr('read_only', bool),
  Sticky: attr('sticky', bool),
  AccessMode: attr('access_mode', text),
  AttachmentMode: attr('attachment_mode', text),
  MountOptions: one('mount_options', mountOptions),
  PerAlloc: attr('per_alloc', bool),
});

export const volumeMount = block({
  Volume: attr('volume', text, { default: '' }),
  Destination: attr('destination', text, { default: '' }),
  ReadOnly: attr('read_only', bool, { default: false }),
  PropagationMode: attr('propagation_mode', text, {
    default: 'private',
    check: oneOf(['private', 'host-to-task', 'bidirectional', ''], 'volume mount has an invalid propagation mode'),
  }),
  SELinuxLabel: attr('selinux_label', text, {
    default: '',
    check: oneOf(['z', 'Z', ''], 'volume mount has an invalid SELinux label'),
  }),
});

export const csiPlugin = block({
  ID: attr('id', text, { check: present('CSIPluginConfig must have a non-empty PluginID') }),
  Type: attr('type', text, { check: oneOf(['node', 'controller', 'monolith'], 'CSIPluginConfig PluginType') }),
  MountDir: attr('mount_dir', text, { ifEmpty: '/csi' }),
  StagePublishBaseDir: attr('stage_publish_base_dir', text, { ifEmpty: '/local/csi' }),
  HealthTimeout: attr('health_timeout', duration, { ifEmpty: 30 * SECOND }),
});
