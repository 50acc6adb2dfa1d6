import { SECOND } from '../../base/time.ts';
import { API_ONLY, attr, block, label, many, one } from '../fields.ts';
import { bool, duration, freeform, text, textList, textMap, word } from '../kinds.ts';
import { atLeast, must, oneOf, present } from '../rules.ts';
import { consul, identity, isDefaultIdentity, secret, vault } from './credentials.ts';
import { affinity, constraint } from './placement.ts';
import { restart } from './policies.ts';
import { logs, resources } from './resources.ts';
import { taskScaling } from './scaling.ts';
import { service } from './service.ts';
import { csiPlugin, volumeMount } from './storage.ts';
import { artifact, dispatchPayload, template } from './task-files.ts';

export const lifecycle = block({
  Hook: attr('hook', word<'prestart' | 'poststart' | 'poststop'>(), {
    required: true,
    check: oneOf(['prestart', 'poststart', 'poststop'], 'invalid hook'),
  }),
  Sidecar: attr('sidecar', bool),
});

const action = block({
  Name: label({
    check: must(
      (name) => /^[^\0\s]{1,128}$/.test(name),
      (name) => `invalid action name '${name}'`,
    ),
  }),
  Command: attr('command', text, { required: true, check: present('command cannot be empty') }),
  Args: attr('args', textList),
});

const cron = block({
  Start: attr('start', text),
  End: attr('end', text),
  Timezone: attr('timezone', text),
});

export const task = block(
  {
    Name: label({ diff: false, check: present('Missing task name') }),
    Driver: attr('driver', text, { replaces: true, check: present('Missing task driver') }),
    User: attr('user', text, { replaces: true }),
    Lifecycle: one('lifecycle', lifecycle, { diff: false }),
    Config: attr('config', freeform, { replaces: true }),
    Constraints: many('constraint', constraint, { diff: 'Constraint' }),
    Affinities: many('affinity', affinity, { diff: 'Affinity' }),
    Env: attr('env', textMap, { asArgument: 'too', replaces: true }),
    Services: many('service', service, { diff: 'Service', matchBy: ['Name', 'PortLabel'] }),
    Resources: one('resources', resources, { always: true }),
    RestartPolicy: one('restart', restart, { always: true, diff: false, checkedElsewhere: true }),
    Meta: attr('meta', textMap, { asArgument: 'too', replaces: true }),
    KillTimeout: attr('kill_timeout', duration, {
      default: 5 * SECOND,
      ifEmpty: 5 * SECOND,
      check: atLeast(0, 'KillTimeout must be a positive value'),
    }),
    LogConfig: one('logs', logs, { always: true }),
    Artifacts: many('artifact', artifact, {
      replaces: true,
      diff: 'Artifact',
      matchBy: ['RelativeDest'],
      lastPer: 'RelativeDest',
    }),
    Vault: one('vault', vault, { replaces: true }),
    Consul: one('consul', consul, { replaces: true }),
    Templates: many('template', template, { replaces: true, diff: 'Template', matchBy: ['DestPath'] }),
    DispatchPayload: one('dispatch_payload', dispatchPayload, { unlistedIfBlank: true }),
    VolumeMounts: many('volume_mount', volumeMount, { replaces: true, diff: 'VolumeMount', matchBy: ['Volume'] }),
    CSIPluginConfig: one('csi_plugin', csiPlugin, { replaces: true, diff: false }),
    Leader: attr('leader', bool),
    ShutdownDelay: attr('shutdown_delay', duration, { check: atLeast(0, 'ShutdownDelay must be a positive value') }),
    KillSignal: attr('kill_signal', text),
    Kind: attr('kind', text),
    ScalingPolicies: many('scaling', taskScaling, { diff: false }),
    Secrets: many('secret', secret, { replaces: true, diff: 'Secret', matchBy: ['Name'] }),
    /** The identity that the task has towards Nomad itself. */
    Identity: one(API_ONLY, identity, { always: true, replaces: true }),
    Identities: many('identity', identity, { replaces: true, diff: 'Identity', matchBy: ['Name'], lastPer: 'Name' }),
    Actions: many('action', action, { diff: 'Action', matchBy: 'order' }),
    Schedule: one('schedule', block({ Cron: one('cron', cron) }), { diff: false }),
  },
  (given, refuse) => {
    const scaled = given.ScalingPolicies?.map(({ Type }) => Type) ?? [];
    if (new Set(scaled).size < scaled.length) refuse('It may have only one "scaling" block for each resource.');
    const own = given.Identities?.find(isDefaultIdentity);
    const others = given.Identities?.filter((each) => each !== own);
    return { ...given, Identity: own ?? null, Identities: others?.length ? others : null };
  },
);
