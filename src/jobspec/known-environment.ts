import type { Job, Task, TaskGroup } from './types.ts';

/** The part of a task's environment that is certain before the task is placed. */
export function knownEnvironment(job: Job, group: TaskGroup, task: Task): Map<string, string> {
  const { Periodic, ParameterizedJob, Datacenters } = job;
  const [datacenter, ...others] = Datacenters ?? [];
  const known = new Map(
    Object.entries({
      // What runs of these is a child, with a name of its own.
      ...(Periodic || ParameterizedJob
        ? { NOMAD_JOB_PARENT_ID: job.ID }
        : { NOMAD_JOB_ID: job.ID, NOMAD_JOB_NAME: job.Name }),
      ...(datacenter &&
        others.length === 0 &&
        !datacenter.includes('*') && { NOMAD_DC: datacenter, 'node.datacenter': datacenter }),
      NOMAD_NAMESPACE: job.Namespace,
      NOMAD_REGION: job.Region,
      NOMAD_GROUP_NAME: group.Name,
      NOMAD_TASK_NAME: task.Name,
    }),
  );
  const learn = (name: string, written: string): void => {
    const value = filledIn(written, known);
    if (value === undefined) known.delete(name);
    else known.set(name, value);
  };
  const dispatched = [...(ParameterizedJob?.MetaRequired ?? []), ...(ParameterizedJob?.MetaOptional ?? [])];
  for (const [key, value] of Object.entries({ ...job.Meta, ...group.Meta, ...task.Meta })) {
    const spellings = dispatched.includes(key) ? [] : [key, key.toUpperCase(), key.replace(/[^\w.]/g, '_')];
    for (const spelling of spellings) learn(`NOMAD_META_${spelling}`, value);
  }
  for (const [name, value] of Object.entries(task.Env ?? {})) learn(name, value);
  return known;
}

/** Undefined if a `${...}` in it names what is not known. */
export function filledIn(text: string, known: ReadonlyMap<string, string>): string | undefined {
  const parts = text.split(/\$\{([\w.-]+)\}/).map((part, at) => (at % 2 ? known.get(part) : part));
  return parts.includes(undefined) ? undefined : parts.join('');
}
