import { UserError } from '../../base/errors.ts';
import { commandLine, type Word } from '../../base/words.ts';
import type { Job } from '../../jobspec/types.ts';
import { ALL_NAMESPACES, DEFAULT_NAMESPACE, type Indexed, type StringMap } from '../record.ts';

type Names = readonly string[] | null;

/** What the jobs of a namespace may use. With none enabled, all are. One that is disabled never is. */
export interface NamespaceCapabilities {
  readonly EnabledTaskDrivers: Names;
  readonly DisabledTaskDrivers: Names;
  readonly EnabledNetworkModes: Names;
  readonly DisabledNetworkModes: Names;
}

/** What an operator writes of a namespace. */
export interface NamespaceSpec {
  readonly Name: string;
  readonly Description: string;
  readonly Meta: StringMap | null;
  readonly Capabilities: NamespaceCapabilities | null;
  /** Only Nomad Enterprise has this and the rest. */
  readonly Quota: string;
  readonly NodePoolConfiguration: object | null;
  readonly VaultConfiguration: object | null;
  readonly ConsulConfiguration: object | null;
}

/** Keeps jobs, their records, variables and volumes apart from those of the same name elsewhere. */
export interface Namespace extends NamespaceSpec, Indexed {}

export const isNamespaceName = (name: string): boolean => /^[a-zA-Z0-9-]{1,128}$/.test(name);

export const plainNamespace = (Name: string, Description = ''): NamespaceSpec => ({
  Name,
  Description,
  Meta: null,
  Capabilities: null,
  Quota: '',
  NodePoolConfiguration: null,
  VaultConfiguration: null,
  ConsulConfiguration: null,
});

/** A sentence for each driver and network mode of the job that the namespace does not allow. */
export function* disallowedIn({ Name, Capabilities }: NamespaceSpec, job: Job): Generator<string> {
  if (!Capabilities) return;
  const { EnabledTaskDrivers, DisabledTaskDrivers, EnabledNetworkModes, DisabledNetworkModes } = Capabilities;
  const refusal = `is not allowed in namespace "${Name}", which`;
  for (const group of job.TaskGroups) {
    // As in Nomad, a group without a network block has no mode to judge.
    for (const mode of (group.Networks ?? []).map(({ Mode }) => Mode || 'host')) {
      const objection = objectionTo(mode, EnabledNetworkModes, DisabledNetworkModes);
      if (objection) yield `network mode "${mode}" of group "${group.Name}" ${refusal} ${objection}`;
    }
    for (const task of group.Tasks) {
      const objection = objectionTo(task.Driver, EnabledTaskDrivers, DisabledTaskDrivers);
      if (objection) yield `driver "${task.Driver}" of task "${task.Name}" ${refusal} ${objection}`;
    }
  }
}

export const forbidsDriver = ({ Capabilities: allowed }: NamespaceSpec, driver: string): boolean =>
  Boolean(allowed && objectionTo(driver, allowed.EnabledTaskDrivers, allowed.DisabledTaskDrivers));

function objectionTo(used: string, enabled: Names, disabled: Names): string | undefined {
  if (disabled?.includes(used)) return 'disables it';
  return enabled?.length && !enabled.includes(used) ? `enables only ${enabled.join(', ')}` : undefined;
}

/** Refuses `*` for `subject`, such as `A job`, which can be in only one. */
export function oneNamespace(name: string | undefined, subject: string): string {
  if (name !== ALL_NAMESPACES) return name || DEFAULT_NAMESPACE;
  throw new UserError(`${subject} is in one namespace, and * stands for all of them.`, {
    code: 'invalid',
    next: 'Name one with -namespace.',
  });
}

/** A command for an error to suggest, such as `('prod', 'job stop', 'web')`. */
export const commandIn = (namespace: string | undefined, command: string, ...words: readonly Word[]): string =>
  commandLine(command, namespace ? ['-namespace', namespace] : [], ...words);
