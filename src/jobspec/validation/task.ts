import { formatDuration } from '../../base/time.ts';
import { didYouMean } from '../../base/words.ts';
import type { Job, Resources, Task, TaskGroup, Template } from '../types.ts';
import { checkCredentials } from './credentials.ts';
import { error, type Finding, inBlock, inEach, quote, repeats, warning } from './finding.ts';
import { checkPlacement } from './placement.ts';
import { checkServices } from './service.ts';
import { checkChecksum, checkCsiPlugin } from './storage.ts';

export function checkTask(task: Task, group: TaskGroup, job: Job): Finding[] {
  const [isRepeatedDestination, isRepeatedAction] = [repeats(), repeats()];
  const volumes = Object.keys(group.Volumes ?? {});
  return [
    /[/\\\0]/.test(task.Name) && error('Task name cannot include slashes or null characters'),
    task.Name === 'alloc' && error('Task cannot be named "alloc"'),
    ...checkPlacementWithinGroup(task),
    ...inBlock(task, 'Resources', checkResources),
    ...inBlock(task, 'Resources', (resources) => inEach(resources, 'Devices', checkPlacementWithinGroup)),
    ...checkServices(group, task),
    ...checkAgainstGroup(task, group, job),
    ...inEach(task, 'Templates', (template) => [
      ...checkTemplate(template),
      isRepeatedDestination(template.DestPath) &&
        error(`Template has the same destination as another: ${template.DestPath}`, 'DestPath'),
    ]),
    ...inEach(task, 'VolumeMounts', ({ Volume, Destination }) => [
      Destination === '' && error('Volume Mount must have a destination'),
      !volumes.includes(Volume) &&
        error(`Volume Mount references undefined volume ${quote(Volume)}.${didYouMean(Volume, volumes)}`, 'Volume'),
    ]),
    ...inEach(task, 'Actions', ({ Name }) => [
      isRepeatedAction(Name) && error(`Action ${Name} defined multiple times`),
    ]),
    ...checkCredentials(task),
    ...inEach(task, 'Artifacts', checkChecksum),
    ...inBlock(task, 'CSIPluginConfig', checkCsiPlugin),
  ];
}

const checkPlacementWithinGroup = (subject: Pick<Task, 'Constraints' | 'Affinities'>): Finding[] => [
  ...checkPlacement(subject),
  ...inEach(subject, 'Constraints', ({ Operand }) => [
    Operand.startsWith('distinct_') && error(`Constraint has disallowed Operand at task level: ${Operand}`),
  ]),
];

function checkAgainstGroup(
  { KillTimeout, LogConfig, Consul }: Task,
  { Update, EphemeralDisk, Consul: shared }: TaskGroup,
  { Type }: Job,
): Finding[] {
  const logsMb = LogConfig.MaxFiles * LogConfig.MaxFileSizeMB;
  const deadline = Update?.ProgressDeadline ?? 0;
  return [
    logsMb >= EphemeralDisk.SizeMB &&
      error(
        `log storage (${logsMb} MB) must be less than requested disk capacity (${EphemeralDisk.SizeMB} MB)`,
        'LogConfig',
      ),
    Consul?.Partition &&
      shared?.Partition &&
      Consul.Partition !== shared.Partition &&
      error(`consul.partition ${quote(Consul.Partition)} must match the group's, ${quote(shared.Partition)}`, 'Consul'),
    Type !== 'system' &&
      deadline > 0 &&
      KillTimeout > deadline &&
      error(
        `Task has a kill timeout (${formatDuration(KillTimeout)}) longer than the group's progress deadline (${formatDuration(deadline)})`,
        'KillTimeout',
      ),
  ];
}

const checkResources = ({ CPU, Cores, MemoryMB, MemoryMaxMB, SecretsMB, IOPS, Networks }: Resources): Finding[] => [
  CPU > 0 && Cores > 0 && error("Task can only ask for 'cpu' or 'cores' resource, not both."),
  CPU < 1 && Cores === 0 && error(`minimum CPU value is 1; got ${CPU}`, 'CPU'),
  ![0, -1].includes(MemoryMaxMB) &&
    MemoryMaxMB < MemoryMB &&
    error(`MemoryMaxMB value (${MemoryMaxMB}) should be larger than MemoryMB value (${MemoryMB})`, 'MemoryMaxMB'),
  SecretsMB > MemoryMB &&
    error(`SecretsMB value (${SecretsMB}) cannot be larger than MemoryMB value (${MemoryMB})`, 'SecretsMB'),
  IOPS !== 0 && warning('IOPS has been deprecated as of Nomad 0.9.0. Please remove IOPS from resource block.', 'IOPS'),
  Networks &&
    warning(
      'task network resources have been deprecated as of Nomad 0.12.0. Please configure networking via group network block.',
      'Networks',
    ),
];

function checkTemplate(template: Template): Finding[] {
  const { ChangeMode, Wait } = template;
  return [
    template.SourcePath === '' &&
      template.EmbeddedTmpl === '' &&
      error('Must specify a source path or have an embedded template'),
    template.DestPath === '' && error('Must specify a destination for the template'),
    ChangeMode === 'signal' &&
      template.ChangeSignal === '' &&
      error('Must specify signal value when change mode is signal', 'ChangeMode'),
    ChangeMode === 'signal' && template.Envvars && error('cannot use signals with env var templates', 'ChangeMode'),
    ChangeMode === 'script' &&
      !template.ChangeScript?.Command &&
      error('must specify change script configuration value when change mode is script', 'ChangeMode'),
    (Wait?.Min ?? 0) > (Wait?.Max ?? Number.POSITIVE_INFINITY) && error('wait config min is greater than max', 'Wait'),
    template.VaultGrace !== 0 &&
      warning('VaultGrace has been deprecated as of Nomad 0.11 and is ignored', 'VaultGrace'),
  ];
}
