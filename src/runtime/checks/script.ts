import { formatDuration } from '../../base/time.ts';
import type { Check } from '../../jobspec/types.ts';
import type { Ran } from '../task/run-beside.ts';
import { type Finding, LONGEST_OUTPUT_BYTES } from './probe.ts';

/** Runs a check's command in one task, with that task's variables, and ends it at the check's timeout. */
export type ScriptRunner = (check: Check, stopped: AbortSignal) => Promise<Ran>;

const BY_EXIT_CODE: readonly Finding['status'][] = ['passing', 'warning'];

export const isScript = ({ Type }: Check): boolean => Type.toLowerCase() === 'script';

/** There is no `run` while the task does not run. */
export async function probeScript(check: Check, run: ScriptRunner | undefined, stopped: AbortSignal): Promise<Finding> {
  if (!run) return { status: 'critical', output: `task "${check.TaskName}" is not running`, isUnanswered: true };
  const { code, output: printed } = await run(check, stopped);
  const output = Buffer.from(printed).subarray(-LONGEST_OUTPUT_BYTES).toString();
  if (code === 0) return { status: 'passing', output };
  const ending =
    code === undefined ? `did not end within ${formatDuration(check.Timeout)}` : `exited with code ${code}`;
  return {
    status: BY_EXIT_CODE[code ?? -1] ?? 'critical',
    output: `${check.Command} ${ending}${output && `: ${output}`}`,
  };
}
