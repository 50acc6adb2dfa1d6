import { Flags, type Interfaces } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { rolloutFlags, waitFlag } from '../rollout-command.ts';
import { jobFileFlags } from './job-file.ts';

export const runFlags = {
  ...jobFileFlags,
  ...rolloutFlags,
  wait: waitFlag,
  watch: Flags.boolean({
    summary: 'Stay, and run the job again whenever its file, or one that it reads, is saved',
    exclusive: ['check-index', 'detach', 'output', 'timeout'],
  }),
  'check-index': Flags.integer({
    summary: "Refuse unless the job's modify index is the one that `job plan` gave (0: unless the job is new)",
    min: 0,
  }),
  'eval-priority': Flags.integer({ summary: "The priority of the evaluation (default: the job's)", min: 1 }),
  fit: Flags.boolean({
    summary: 'First add what the job expects to the local cluster, as `cluster fit` does. Only a terminal is asked',
    exclusive: ['output'],
  }),
  yes: Flags.boolean({ char: 'y', summary: 'Do not ask before -fit adds anything', dependsOn: ['fit'] }),
  output: Flags.boolean({ summary: 'Print the JSON that would be submitted, and submit nothing', exclusive: ['wait'] }),
  'preserve-counts': Flags.boolean({ summary: 'Keep the counts that the groups have now' }),
  'preserve-resources': Flags.boolean({ summary: 'Keep the resources that the tasks have now' }),
};

export type RunFlags = Interfaces.InferredFlags<typeof runFlags> &
  Partial<Record<'address' | 'namespace' | 'region', string>>;

const FOR_ONE_FILE = {
  'check-index': 'An index belongs to one job.',
  detach: 'Each job starts when the one before is up, so they must be followed.',
  output: 'It prints the JSON of one job.',
} as const satisfies Partial<Record<keyof RunFlags, string>>;

export function assertFlagsSuit(paths: readonly string[], flags: RunFlags): void {
  if (paths.length === 1) return;
  for (const [name, why] of Object.entries(FOR_ONE_FILE)) {
    const value = flags[name as keyof typeof FOR_ONE_FILE];
    if (value === undefined || value === false) continue;
    const next = `Leave out -${name}, or run the files one at a time.`;
    throw new UserError(`-${name} does not go with several files.`, { code: 'invalid', why, next });
  }
}
