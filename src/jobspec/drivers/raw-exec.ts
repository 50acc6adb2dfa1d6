import { integerIn, text } from '../kinds.ts';
import { decodeConfig, list, pairs, settings, type ValueOf } from './settings.ts';

export const rawExecConfig = settings(
  {
    command: text,
    args: list(text),
    cgroup_v1_override: pairs(text),
    cgroup_v2_override: text,
    oom_score_adj: integerIn(0, 1000),
    work_dir: text,
    denied_envvars: list(text),
  },
  ['command'],
);

/** Keys are as in a job file. What is unset is empty, zero or false. */
export type RawExecConfig = ValueOf<typeof rawExecConfig>;

/** Takes a task's `Config` after interpolation. */
export const decodeRawExecConfig = (config: unknown): RawExecConfig => decodeConfig('raw_exec', rawExecConfig, config);
