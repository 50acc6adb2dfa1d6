// What a job's tasks will wait for, told from the job alone.

import { groupBy } from '../base/collections.ts';
import { Budget } from '../template/budget.ts';
import { emptySource } from '../template/empty-source.ts';
import { Fault } from '../template/error.ts';
import { type ForeseenCall, foreseeCalls } from '../template/foresee.ts';
import { callFunction } from '../template/functions/define.ts';
import { FUNCTIONS } from '../template/functions/table.ts';
import { commandFor, type Missing, merged } from '../template/missing.ts';
import { guarded } from '../template/render.ts';
import { Dict } from '../template/value.ts';
import { filledIn, knownEnvironment } from './known-environment.ts';
import { parsedIfSound } from './parsed-template.ts';
import { keysUsed } from './secret-references.ts';
import type { Job, Secret, Task, Template } from './types.ts';

export interface AwaitedValue {
  readonly kind: 'variable' | 'key' | 'secret';
  /** As the task's event will name it, such as `Consul key "web/port"`, or else `a key computed at run time`. */
  readonly what: string;
  /** The variable that would supply it. With `isPrefix`, any whose path starts so will do. Absent if it is computed. */
  readonly variable?: Missing['variable'];
  /** Those that the job is known to read. */
  readonly items: readonly string[];
  /** Absent if it is computed. */
  readonly command?: string | undefined;
  /** Each use is in a branch, which a render may pass by. */
  readonly isConditional: boolean;
  /** Each as `GROUP.TASK`. */
  readonly tasks: readonly string[];
}

interface Use {
  readonly kind: AwaitedValue['kind'];
  readonly missing: Missing;
  readonly isConditional: boolean;
  readonly task: string;
}

const NOUNS = { variable: 'a variable', key: 'a Consul key', secret: 'a Vault secret' };
const METHODS_OF_ITEMS = ['Keys', 'Values', 'Tuples', 'ItemsMap', 'Metadata', 'Parent'];

/** Each once, in the order of the job, whether or not it exists. A template from `source` cannot be seen from here. */
export function awaitedBy(job: Job): AwaitedValue[] {
  const uses = job.TaskGroups.flatMap((group) =>
    group.Tasks.flatMap((task) => {
      const known = knownEnvironment(job, group, task);
      const calls = [
        ...(task.Secrets ?? []).flatMap((secret) => callOfBlock(secret, task, known)),
        ...(task.Templates ?? []).flatMap((template) => callsIn(template, known)),
      ];
      return calls.flatMap((call) => usesBy(call, job.Namespace, `${group.Name}.${task.Name}`));
    }),
  );
  const alike = groupBy(uses, ({ missing }) => missing.remedy ?? missing.what);
  return [...alike.values()].flatMap(([first, ...others]) => (first ? summarise(first, others) : []));
}

function summarise(first: Use, others: readonly Use[]): AwaitedValue {
  const all = [first, ...others];
  const missing = all.map((use) => use.missing).reduce(merged);
  return {
    kind: first.kind,
    what: missing.what,
    variable: missing.variable,
    items: missing.items ?? [],
    command: commandFor(missing),
    isConditional: all.every((use) => use.isConditional),
    tasks: [...new Set(all.map((use) => use.task))],
  };
}

function callsIn(template: Template, known: ReadonlyMap<string, string>): ForeseenCall[] {
  const parsed = parsedIfSound(template);
  return parsed ? foreseeCalls(parsed, known) : [];
}

/** A `secret` block asks what one of these calls would. */
function callOfBlock(secret: Secret, task: Task, known: ReadonlyMap<string, string>): ForeseenCall[] {
  const { Provider, Path, Config } = secret;
  const path = filledIn(Path, known);
  const keys = keysUsed(secret, task);
  const call = { isConditional: false };
  if (Provider === 'vault')
    return [{ ...call, name: 'secret', args: [path], reads: keys.map((key) => ['Data', 'data', key]) }];
  if (Provider !== 'nomad') return [];
  const place = path && Config?.namespace ? `${path}@${Config.namespace}` : path;
  return [{ ...call, name: 'nomadVar', args: [place], reads: keys.map((key) => ['ItemsMap', key]) }];
}

function usesBy(call: ForeseenCall, namespace: string, task: string): Use[] {
  const { name, args, isConditional } = call;
  const kind = name.startsWith('nomadVar') ? 'variable' : name === 'secret' || name === 'pkiCert' ? 'secret' : 'key';
  if (args[0] === undefined)
    return [{ kind, isConditional, task, missing: { what: `${NOUNS[kind]} computed at run time` } }];
  return missedBy(call, namespace).map((missing) => ({
    kind,
    isConditional,
    task,
    missing: merged(missing, { ...missing, items: itemsRead(call) }),
  }));
}

/** The function itself is asked, so that this and the task's event cannot disagree. */
function missedBy({ name, args: [path = '', ...fields] }: ForeseenCall, namespace: string): Missing[] {
  const missed: Missing[] = [];
  const target = FUNCTIONS.get(name);
  const context = {
    source: guarded(emptySource(namespace)),
    budget: new Budget(() => 0),
    scratch: new Dict(),
    execute: () => '',
    waitFor: (missing: Missing) => missed.push(missing),
  };
  try {
    if (target) callFunction(name, target, [path, ...fields.map(() => '')], context);
  } catch (error) {
    // Such a call fails its task, and so waits for nothing.
    if (!(error instanceof Fault)) throw error;
  }
  return missed;
}

const itemsRead = ({ name, reads }: ForeseenCall): string[] =>
  reads.flatMap(([first = '', second, third]) => {
    if (name === 'nomadVar') return (first === 'ItemsMap' ? second : !METHODS_OF_ITEMS.includes(first) && first) || [];
    if (name !== 'secret' || first !== 'Data' || second === 'metadata') return [];
    return (second === 'data' ? third : second) ?? [];
  });
