import { attr, block, byLabel, label, many, one, shorthand, type Written } from '../fields.ts';
import { bool, duration, integer, textMap } from '../kinds.ts';
import { atLeast, present } from '../rules.ts';
import { consul, secret, vault } from './credentials.ts';
import { network } from './network.ts';
import { affinity, constraint, spread } from './placement.ts';
import { disconnect, migrate, reschedule, restart, update } from './policies.ts';
import { groupScaling } from './scaling.ts';
import { service } from './service.ts';
import { ephemeralDisk, volume } from './storage.ts';
import { task } from './task.ts';

/** What a job or a group may say once for all of its tasks. */
export const forAllTasks = {
  Vault: shorthand(one('vault', vault)),
  Secrets: shorthand(many('secret', secret)),
};

type Tasks = readonly Written<typeof task>[] | null;

export const handDown = (from: Pick<Written<typeof task>, keyof typeof forAllTasks>, tasks: Tasks): Tasks =>
  tasks?.map((each) => ({
    ...each,
    Vault: each.Vault ?? from.Vault,
    Secrets: from.Secrets ? [...(each.Secrets ?? []), ...from.Secrets] : each.Secrets,
  })) ?? null;

const moved = (name: string): string => `Set "${name}" in a "disconnect" block instead.`;

export const group = block(
  {
    Name: label({ diff: false, default: '', check: present('Missing task group name') }),
    Count: attr('count', integer, { default: 1, check: atLeast(0, "Task group count can't be negative") }),
    Constraints: many('constraint', constraint, { diff: 'Constraint' }),
    Affinities: many('affinity', affinity, { diff: 'Affinity' }),
    Tasks: many('task', task, { always: true, diff: false }),
    Spreads: many('spread', spread, { diff: false }),
    Volumes: byLabel('volume', volume, { replaces: true, diff: 'Volume', matchBy: ['Name'] }),
    RestartPolicy: one('restart', restart, { always: true }),
    Disconnect: one('disconnect', disconnect),
    ReschedulePolicy: one('reschedule', reschedule),
    EphemeralDisk: one('ephemeral_disk', ephemeralDisk, { always: true, replaces: true }),
    Update: one('update', update, { unlistedIfUnseen: true }),
    Migrate: one('migrate', migrate),
    Networks: many('network', network, { diff: 'Network' }),
    Meta: attr('meta', textMap, { asArgument: 'too' }),
    Services: many('service', service, { diff: 'Service', matchBy: ['Name', 'PortLabel'] }),
    ShutdownDelay: attr('shutdown_delay', duration, { default: null, diffAs: 'if both exist' }),
    StopAfterClientDisconnect: attr('stop_after_client_disconnect', duration, {
      default: null,
      ignored: moved('stop_on_client_after'),
    }),
    MaxClientDisconnect: attr('max_client_disconnect', duration, { default: null, ignored: moved('lost_after') }),
    Scaling: one('scaling', groupScaling, { withoutContext: true }),
    Consul: one('consul', consul, { replaces: true }),
    PreventRescheduleOnLost: attr('prevent_reschedule_on_lost', bool, { default: false, ignored: moved('replace') }),
    ...forAllTasks,
  },
  (given) => ({ ...given, Tasks: handDown(given, given.Tasks) }),
);
