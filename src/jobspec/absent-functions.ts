import { ABSENT_FROM_CONSUL } from '../template/functions/consul-absent.ts';
import { parsedIfSound } from './parsed-template.ts';
import type { Job, Task, Template } from './types.ts';

/** A warning for each look-up that a real Consul would answer, and that fails on the local cluster. */
export const absentFunctionWarnings = (job: Job): string[] =>
  job.TaskGroups.flatMap(({ Tasks }) => Tasks).flatMap((task) =>
    (task.Templates ?? []).flatMap((template) => warningsFor(template, task)),
  );

function warningsFor(template: Template, task: Task): string[] {
  // Every job that is submitted comes this way, and few need parsing.
  const mentioned = [...ABSENT_FROM_CONSUL].filter(([name]) => template.EmbeddedTmpl.includes(name));
  const parsed = mentioned.length > 0 ? parsedIfSound(template) : undefined;
  return mentioned
    .filter(([name]) => parsed?.functions.has(name))
    .map(
      ([name, why]) =>
        `The template "${template.DestPath}" of task "${task.Name}" calls ${name}, which will fail: ${why}`,
    );
}
