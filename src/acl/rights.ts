import { groupBy, remember } from '../base/collections.ts';
import { closestFirst, matchesGlob } from '../base/glob.ts';
import type { JobAcl } from '../model/access/acl.ts';
import {
  type Area,
  DENY,
  type HostVolumeCapability,
  type Level,
  type NamespaceCapability,
  type NodePoolCapability,
  type OperatorCapability,
  type Rule,
  type Subject,
  type VariableCapability,
  variableName,
} from './capabilities.ts';

/** What a set of policies allows. */
export interface Rights {
  readonly isManagement: boolean;
  /** `submit-job` includes its finer parts, such as `plan-job`, so ask for the finest that will do. */
  inNamespace(name: string, capability: NamespaceCapability): boolean;
  /** Whether it has any capability there. */
  seesNamespace(name: string): boolean;
  readsServicesIn(namespace: string): boolean;
  onVariable(namespace: string, path: string, capability: VariableCapability): boolean;
  /** Whether any rule speaks of variables there. Each variable still needs `onVariable`. */
  seesVariablesIn(namespace: string): boolean;
  onNodePool(name: string, capability: NodePoolCapability): boolean;
  /** Whether any rule grants anything on a pool. */
  seesNodePools(): boolean;
  onHostVolume(name: string, capability: HostVolumeCapability): boolean;
  level(area: Area, level: Level): boolean;
  asOperator(capability: OperatorCapability): boolean;
}

const always = (): boolean => true;

export const ALL_RIGHTS: Rights = {
  isManagement: true,
  inNamespace: always,
  seesNamespace: always,
  readsServicesIn: always,
  onVariable: always,
  seesVariablesIn: always,
  onNodePool: always,
  seesNodePools: always,
  onHostVolume: always,
  level: always,
  asOperator: always,
};

const NOTHING: ReadonlySet<string> = new Set();

/** The rules on one subject. Those with the same pattern are merged, and of the rest only the closest counts. */
class Grants {
  readonly #byPattern = new Map<string, ReadonlySet<string>>();
  readonly #globs: readonly string[];

  constructor(rules: readonly Rule[]) {
    for (const [pattern, alike] of groupBy(rules, (rule) => rule.pattern)) {
      const merged = new Set(alike.flatMap(({ capabilities }) => capabilities));
      this.#byPattern.set(pattern, merged.has(DENY) ? NOTHING : merged);
    }
    this.#globs = closestFirst(this.patterns.filter((pattern) => pattern.includes('*')));
  }

  get patterns(): string[] {
    return [...this.#byPattern.keys()];
  }

  on(name: string): ReadonlySet<string> {
    const pattern = this.#byPattern.has(name) ? name : this.#globs.find((glob) => matchesGlob(glob, name));
    return (pattern !== undefined && this.#byPattern.get(pattern)) || NOTHING;
  }
}

/** With a `workload`, these are the rights of that task, which has some without any rule. */
export function rightsFrom(rules: readonly Rule[], workload?: JobAcl): Rights {
  const own = workload ? ownVariables(workload, rules) : [];
  const bySubject = new Map<Subject, Grants>();
  const grants = (subject: Subject): Grants =>
    remember(bySubject, subject, () => new Grants(rules.filter((rule) => rule.subject === subject)));
  const inNamespace: Rights['inNamespace'] = (name, capability) => grants('namespace').on(name).has(capability);
  return {
    isManagement: false,
    inNamespace,
    seesNamespace: (name) => grants('namespace').on(name).size > 0,
    readsServicesIn: (namespace) => workload !== undefined || inNamespace(namespace, 'read-job'),
    onVariable(namespace, path, capability) {
      const name = variableName(namespace, path);
      return (['read', 'list'].includes(capability) && own.includes(name)) || grants('path').on(name).has(capability);
    },
    seesVariablesIn: (namespace) =>
      namespace === workload?.Namespace ||
      grants('path').patterns.some((pattern) => matchesGlob(pattern.slice(0, pattern.indexOf('\0')), namespace)),
    onNodePool: (name, capability) => grants('node_pool').on(name).has(capability),
    seesNodePools: () => grants('node_pool').patterns.some((pattern) => grants('node_pool').on(pattern).size > 0),
    onHostVolume: (name, capability) => grants('host_volume').on(name).has(capability),
    level: (area, level) => grants(area).on('').has(level),
    asOperator: (capability) => grants('operator').on('').has(capability),
  };
}

/** A task reads the variables of all jobs, its job, its group and itself, unless a rule names that very path. */
function ownVariables({ Namespace, JobID, Group, Task }: JobAcl, rules: readonly Rule[]): string[] {
  const steps = ['nomad/jobs', JobID, Group, Task];
  return steps
    .map((_, last) => variableName(Namespace, steps.slice(0, last + 1).join('/')))
    .filter((name) => !rules.some(({ subject, pattern }) => subject === 'path' && pattern === name));
}
