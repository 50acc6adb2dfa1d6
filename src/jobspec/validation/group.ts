import { runsOnEveryNode, runsToCompletion } from '../job-types.ts';
import type { Job, TaskGroup } from '../types.ts';
import { checkConnect } from './connect.ts';
import { error, type Finding, inBlock, inEach, quote, repeats, under, warning } from './finding.ts';
import { checkNetworks } from './network.ts';
import { checkPlacement, checkSpread } from './placement.ts';
import { checkDisconnect, checkMigrate, checkReschedule, checkRestart, checkUpdate } from './policies.ts';
import { checkServices } from './service.ts';
import { checkVolume } from './storage.ts';
import { checkTask } from './task.ts';

export function checkGroup(group: TaskGroup, job: Job): Finding[] {
  const isRepeatedTask = repeats();
  const providers = [group, ...group.Tasks].flatMap(({ Services }) => Services ?? []).map(({ Provider }) => Provider);
  return [
    group.Name.includes('\0') && error('Task group name contains null character'),
    group.Tasks.length === 0 && error('Missing tasks for task group'),
    group.Tasks.filter(({ Leader }) => Leader).length > 1 && error('Only one task may be marked as leader'),
    (group.ShutdownDelay ?? 0) < 0 && error('ShutdownDelay must be a positive value', 'ShutdownDelay'),
    new Set(providers).size > 1 &&
      error('Multiple service providers used: task group services must use the same provider'),
    ...checkPlacement(group),
    ...inEach(group, 'Spreads', checkSpread),
    ...checkPolicies(group),
    ...checkAgainstType(group, job),
    ...checkNetworks(group),
    ...checkServices(group),
    ...checkConnect(group),
    ...checkScaling(group),
    ...Object.entries(group.Volumes ?? {}).flatMap(([name, volume]) =>
      under(['Volumes', name], checkVolume(volume, group, job)),
    ),
    ...inEach(group, 'Tasks', (task) => [
      isRepeatedTask(task.Name) && error(`The group already has a task named ${quote(task.Name)}`),
      ...checkTask(task, group, job),
    ]),
  ];
}

const checkPolicies = (group: TaskGroup): Finding[] => [
  ...inBlock(group, 'RestartPolicy', checkRestart),
  ...inBlock(group, 'ReschedulePolicy', checkReschedule),
  ...inBlock(group, 'Migrate', checkMigrate),
  ...inBlock(group, 'Disconnect', checkDisconnect),
  ...inBlock(group, 'Update', (update) => [
    ...checkUpdate(update),
    group.Count > 1 &&
      update.MaxParallel > group.Count &&
      warning(
        `Update max parallel count is greater than task group count (${update.MaxParallel} > ${group.Count}). ` +
          'A destructive change would result in the simultaneous replacement of all allocations.',
        'MaxParallel',
      ),
  ]),
];

function checkAgainstType(group: TaskGroup, job: Job): Finding[] {
  const { Type: type } = job;
  return [
    runsToCompletion(job) && group.Update && error(`Job type ${quote(type)} does not allow update block`, 'Update'),
    type !== 'service' && group.Migrate && error(`Job type ${quote(type)} does not allow migrate block`, 'Migrate'),
    type === 'system' &&
      group.Count > 1 &&
      error(`Count cannot exceed 1 with ${type} scheduler; got ${group.Count}`, 'Count'),
    runsOnEveryNode(job) &&
      group.ReschedulePolicy &&
      error('System or sysbatch jobs should not have a reschedule policy', 'ReschedulePolicy'),
    ...checkPreferences(group, type),
    ...inEach(group, 'Tasks', (task) => checkPreferences(task, type)),
  ];
}

/** A job that runs on every node has no use for preferences among them. */
export const checkPreferences = (
  subject: Pick<Job, 'Affinities'> & Partial<Pick<Job, 'Spreads'>>,
  type: Job['Type'],
): Finding[] => [
  type === 'system' && subject.Affinities && error('System jobs may not have an affinity block', 'Affinities'),
  type === 'system' && subject.Spreads && error('System jobs may not have a spread block', 'Spreads'),
];

const checkScaling = (group: TaskGroup): Finding[] =>
  inBlock(group, 'Scaling', ({ Min, Max, Type }) => [
    Type !== 'horizontal' && error(`task group scaling policy had invalid type: ${quote(Type)}`, 'Type'),
    Min < 0 && error('minimum count must be specified and non-negative', 'Min'),
    Max < Min && error('maximum count must not be less than minimum count', 'Max'),
    group.Count < Min && error('Task group count must not be less than minimum count in scaling policy', 'Min'),
    group.Count > Max && error('Task group count must not be greater than maximum count in scaling policy', 'Max'),
  ]);
