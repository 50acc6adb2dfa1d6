// What a job file shows of the settings of a task's program.

import type { Task } from '../../jobspec/types.ts';

/** A word that may be a host name. Words are found first, so that long text takes linear time. */
const WORD = /[\w${}.-]+/g;
const CONSUL_NAME = /\.(service|connect|ingress|node)(\.[\w${}-]+)?\.consul\.?$/i;

const stringsIn = (value: unknown): string[] =>
  typeof value === 'string'
    ? [value]
    : value && typeof value === 'object'
      ? Object.values(value).flatMap(stringsIn)
      : [];

/** What the task itself reads. Its image and its artifacts are fetched by the host. */
export function textsOf({ Config, Env, Templates }: Task): string[] {
  const { image, ...config } = Config ?? {};
  const assignments = Object.entries(Env ?? {}).map(([name, value]) => `${name}=${value}`);
  return stringsIn([config, assignments, Templates?.map(({ EmbeddedTmpl }) => EmbeddedTmpl)]);
}

/** The first name under `.consul` that it is seen to use. */
export const consulNameIn = (task: Task): string | undefined =>
  textsOf(task)
    .flatMap((text) => text.match(WORD) ?? [])
    .find((word) => CONSUL_NAME.test(word));
