import { messageOf } from '../../base/errors.ts';
import { assertChangeSignals } from '../task/signals.ts';

import { tellOfChange } from '../templates/change-modes.ts';
import { QuietTimes } from '../templates/quiet-times.ts';
import { Renderings } from '../templates/renderings.ts';
import { watch } from '../templates/surroundings.ts';
import type { TaskVault } from '../vault/task-vault.ts';
import type { TaskContext, TaskHook } from './hook.ts';

/** Holds a task back until its templates are written, and keeps them current while it runs. */
export function templatesHook(vault: TaskVault): TaskHook {
  let run: AbortController | undefined;
  const letGo = (): void => run?.abort();
  return {
    name: 'templates',
    prestart: (context) => (context.task.Templates?.length ? writeAll(context, vault) : undefined),
    supplies: (context) =>
      context.task.Templates?.some(({ Envvars }) => Envvars)
        ? { overrides: new Renderings(context).environment }
        : undefined,
    poststart(context) {
      if (!context.task.Templates?.length) return;
      letGo();
      run = new AbortController();
      void keepCurrent(context, vault, run);
    },
    prekill: letGo,
    exited: letGo,
  };
}

async function writeAll(context: TaskContext, vault: TaskVault): Promise<void> {
  const renderings = new Renderings(context);
  assertChangeSignals(renderings.templates);
  const over = new AbortController();
  const { bell, lookups } = watch(context, vault, over);
  try {
    for (let afresh = context.task.RestartPolicy.RenderTemplates; ; afresh = false) {
      for (const template of renderings.templates) {
        await context.machine.takeTurn();
        context.unwanted.throwIfAborted();
        if (afresh || renderings.changeOf(template, lookups) !== undefined)
          renderings.render(template, lookups, { afresh });
      }
      if (renderings.areAllWritten) return renderings.clearNews();
      await bell.wait();
    }
  } finally {
    over.abort();
  }
}

/** A template that can no longer be rendered ends the run, and the task's `restart` block decides what follows. */
async function keepCurrent(context: TaskContext, vault: TaskVault, over: AbortController): Promise<void> {
  const { clock, log, takeTurn } = context.machine;
  try {
    const { bell, lookups } = watch(context, vault, over);
    const [renderings, quiet] = [new Renderings(context), new QuietTimes()];
    while (!over.signal.aborted) {
      // One change can wake hundreds of tasks. They take turns, so that the API is answered in between.
      await takeTurn();
      if (over.signal.aborted) return;
      const { due, nextAt } = quiet.takeDue(renderings.changes(lookups), clock.elapsed());
      for (const template of due) {
        await takeTurn();
        if (over.signal.aborted) return;
        renderings.render(template, lookups);
      }
      await tellOfChange(renderings.news, context, over.signal);
      if (over.signal.aborted) return;
      renderings.clearNews();
      const cancel = nextAt < Infinity ? clock.after(nextAt - clock.elapsed(), bell.ring) : undefined;
      await bell.wait();
      cancel?.();
    }
  } catch (error) {
    if (over.signal.aborted) return;
    over.abort();
    await context
      .restart({ reason: messageOf(error), usesAttempt: true })
      .catch((failure) => log.warn(`Cannot restart task "${context.task.Name}": ${messageOf(failure)}`));
  }
}
