// The task's environment and files, the time, and the template's own definitions.

import { SECOND } from '../../base/time.ts';
import { STEPS_PER_LOOK_UP } from '../budget.ts';
import { fail } from '../error.ts';
import { formatTime, RFC_3339 } from '../format/time.ts';
import { any, type Functions, fn, optional, text } from './define.ts';

export const surroundings: Functions = {
  env: fn([text], (name, { source }) => source.environment.get(name) ?? ''),
  envOrDefault: fn([text, text], (name, fallback, { source }) => source.environment.get(name) ?? fallback),
  mustEnv: fn(
    [text],
    (name, { source }) => source.environment.get(name) || fail(`the environment variable ${name} is unset or empty`),
  ),
  file: fn([text], (path, { source, budget }) => {
    budget.spend(STEPS_PER_LOOK_UP);
    return path && (source.file(path) ?? fail(`there is no file "${path}"`));
  }),
  timestamp: fn([optional(text)], (layout = RFC_3339, { source, budget }) => {
    budget.spend(20 + layout.length);
    return layout === 'unix' ? String(Math.floor(source.now() / SECOND)) : formatTime(source.now(), layout);
  }),
  executeTemplate: fn([text, optional(any)], (name, dot, context) => context.execute(name, dot ?? null)),
};
