import { Flags, type Interfaces } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { HOUR, type Nanos, parseDuration } from '../../base/time.ts';
import type { DrainSpec } from '../../model/nodes/node.ts';
import type { StringMap } from '../../model/record.ts';
import { parseAssignments } from '../flags/assignments.ts';
import { repeatable, yesFlag } from '../flags/common-inputs.ts';
import { nodeFilterFlag } from './node-filter.ts';

const notDraining = ['disable', 'monitor'];

export const drainFlags = {
  enable: Flags.boolean({ summary: 'Start the drain', exclusive: notDraining }),
  disable: Flags.boolean({ summary: 'End the drain, and let the node take work again', exclusive: ['monitor'] }),
  monitor: Flags.boolean({ summary: 'Watch a drain that is under way, and change nothing', exclusive: ['detach'] }),
  'dry-run': Flags.boolean({
    summary: 'Show what would move where and what would be stranded, and change nothing',
    exclusive: notDraining,
  }),
  json: Flags.boolean({ summary: 'With -dry-run, print that as JSON', dependsOn: ['dry-run'] }),
  deadline: Flags.string({
    summary: 'Stop whatever is left after this long (default: 1h)',
    helpValue: 'DURATION',
    exclusive: ['force', 'no-deadline', ...notDraining],
  }),
  force: Flags.boolean({ summary: 'Stop everything at once', exclusive: ['no-deadline', ...notDraining] }),
  'no-deadline': Flags.boolean({ summary: 'Wait for as long as it takes', exclusive: notDraining }),
  'ignore-system': Flags.boolean({ summary: 'Leave system jobs running', exclusive: notDraining }),
  'keep-ineligible': Flags.boolean({
    summary: 'With -disable, still keep new work off the node',
    dependsOn: ['disable'],
  }),
  detach: Flags.boolean({ summary: 'Return at once, without watching' }),
  message: Flags.string({ char: 'm', summary: "A note to keep in the drain's meta" }),
  meta: Flags.string({
    summary: 'More to keep there',
    helpValue: 'KEY=VALUE',
    ...repeatable,
  }),
  filter: nodeFilterFlag,
  self: Flags.boolean({ summary: "Act on the agent's own node", exclusive: ['filter'] }),
  yes: yesFlag,
};

export type DrainFlags = Interfaces.InferredFlags<typeof drainFlags>;

export const drainSpecOf = (flags: DrainFlags): DrainSpec => ({
  Deadline: deadlineOf(flags),
  IgnoreSystemJobs: Boolean(flags['ignore-system']),
});

function deadlineOf(flags: DrainFlags): Nanos {
  if (flags.force) return -1;
  if (flags['no-deadline']) return 0;
  const deadline = flags.deadline === undefined ? HOUR : parseDuration(flags.deadline);
  if (deadline !== undefined && deadline > 0) return deadline;
  throw new UserError(`-deadline takes a positive duration such as 30s or 1h, not "${flags.deadline}".`, {
    code: 'invalid',
    next: 'To stop everything at once use -force, and to wait without limit use -no-deadline.',
  });
}

export const drainMetaOf = ({ meta = [], message, disable }: DrainFlags): StringMap => ({
  ...parseAssignments('meta', meta),
  ...(message && { [disable ? 'cancel_message' : 'message']: message }),
});
