import { messageOf } from '../../base/errors.ts';
import { formatDuration } from '../../base/time.ts';
import type { Template } from '../../jobspec/types.ts';
import type { TaskContext } from '../hooks/hook.ts';
import { hookFailed, hookMessage } from '../task/events.ts';
import { interpolate } from '../task/interpolate.ts';
import { runBeside } from '../task/run-beside.ts';
import { changeSignalOf } from '../task/signals.ts';
import { sleep } from '../waiting.ts';

type ChangeScript = NonNullable<Template['ChangeScript']>;

/** Tells a running task that these templates' files have changed. A restart makes signals and scripts needless. */
export async function tellOfChange(
  changed: readonly Template[],
  context: TaskContext,
  over: AbortSignal,
): Promise<void> {
  const loud = changed.filter(({ ChangeMode }) => ChangeMode !== 'noop');
  if (loud.length === 0) return;
  await sleep(context.machine.clock, Math.random() * Math.max(...loud.map(({ Splay }) => Splay)), over);
  if (over.aborted) return;
  if (loud.some(({ ChangeMode }) => ChangeMode === 'restart')) {
    return context.restart({ reason: 'Template with change_mode restart re-rendered', usesAttempt: false });
  }
  const signals = loud.flatMap((template) => changeSignalOf(template) ?? []);
  for (const signal of new Set(signals)) await context.signal(signal, 'Template re-rendered');
  for (const { ChangeMode, ChangeScript } of loud) {
    if (ChangeMode === 'script' && ChangeScript && !over.aborted) await runScript(ChangeScript, context, over);
  }
}

async function runScript(script: ChangeScript, context: TaskContext, over: AbortSignal): Promise<void> {
  const shown = `script ${script.Command} with arguments [${script.Args?.join(' ') ?? ''}]`;
  const fault = await faultOf(script, context, over).catch((error) => `could not be run: ${messageOf(error)}`);
  if (over.aborted) return;
  if (!fault) return context.emit(hookMessage(`Template successfully ran ${shown}`));
  context.emit(hookFailed(`Template ran ${shown} on change, but it ${fault}`));
  if (script.FailOnError) context.fail('Template script failed, task is being killed');
}

async function faultOf(
  { Command, Args, Timeout }: ChangeScript,
  context: TaskContext,
  over: AbortSignal,
): Promise<string> {
  const variables = context.variables();
  const command = [Command, ...(Args ?? [])].map((word) => interpolate(word, variables));
  const { code, output } = await runBeside(context, command, Timeout, over);
  if (code === undefined) return `did not end within ${formatDuration(Timeout)}`;
  const lastLine = output.trim().split('\n').at(-1);
  return code === 0 ? '' : `exited with code ${code}${lastLine ? `: ${lastLine}` : ''}`;
}
