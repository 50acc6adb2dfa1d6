import type { Secret, Task } from './types.ts';

/** Each `secret.NAME.KEY` that the task refers to. A template's text is not interpolated. */
export const referencesIn = (task: Task): string[] => [
  ...new Set(JSON.stringify({ ...task, Templates: null }).match(/(?<=\$\{)secret\.\w+\.[\w.-]+(?=\})/g)),
];

export const keysUsed = ({ Name }: Secret, task: Task): string[] =>
  referencesIn(task).flatMap((each) => (each.startsWith(`secret.${Name}.`) ? each.split('.').slice(2).join('.') : []));
