import { messageOf } from '../../base/errors.ts';
import { formatDuration } from '../../base/time.ts';
import { type PluginBlock, rolesOf } from '../../model/volumes/csi-plugin.ts';
import { LONGEST_WAIT_FOR_UNMOUNT } from '../csi/mount-ledger.ts';
import { ensureSocketOpens, leaveSite, prepareSite, socketOnHost, stagingOf, suppliesFor } from '../csi/plugin-site.ts';
import { infoOf, type PluginWatch, type Standing, starting, watchPlugin } from '../csi/plugin-watch.ts';
import { connectToPlugin } from '../csi/rpc/connection.ts';
import { pluginHealthy, pluginUnhealthy } from '../task/events.ts';
import { memoOf } from '../task/memo.ts';
import { controllerWithin, endsWithin } from '../waiting.ts';
import type { TaskContext, TaskHook } from './hook.ts';

const SUBJECT = 'csi-plugin';

/** Offers a `csi_plugin` task to its node for as long as it runs and answers. */
export function csiPluginHook(): TaskHook {
  let run: AbortController | undefined;
  return {
    name: 'CSI plugin',
    async prestart(context) {
      if (!context.task.CSIPluginConfig) return;
      memoOf<Standing | null>(context, SUBJECT).write(null);
      await prepareSite(context, context.task.CSIPluginConfig);
    },
    supplies: (context) =>
      context.task.CSIPluginConfig ? suppliesFor(context, context.task.CSIPluginConfig) : undefined,
    poststart(context) {
      const block = context.task.CSIPluginConfig;
      if (!block || run?.signal.aborted === false || context.lifetime.aborted) return;
      run = controllerWithin(context.lifetime);
      supervise(context, block, run.signal).catch((error) =>
        context.machine.log.error(`Cannot watch CSI plugin "${block.ID}"`, error),
      );
    },
    async prekill({ task, plugins, ledger, machine }) {
      const block = task.CSIPluginConfig;
      // It may have been stopped along with its last users, whose volumes only it can unmount.
      if (block && block.Type !== 'controller' && plugins.healthy('node', block.ID))
        await endsWithin(machine.clock, LONGEST_WAIT_FOR_UNMOUNT, ledger.whenSwept([block.ID]));
      run?.abort();
    },
    exited(context) {
      run?.abort();
      if (context.task.CSIPluginConfig) leaveSite(context);
    },
  };
}

/** The memo spares the next agent a second event, and a second `health_timeout` for a plugin that has met its first. */
async function supervise(context: TaskContext, block: PluginBlock, over: AbortSignal): Promise<void> {
  const { allocation, task, plugins } = context;
  const { clock, log } = context.machine;
  const [key, memo] = [`${allocation.ID}/${task.Name}`, memoOf<Standing | null>(context, SUBJECT)];
  const connection = connectToPlugin(socketOnHost(context), clock);
  const common = { connection, staging: stagingOf(context, block), age: allocation.CreateIndex };
  const warn = (error: unknown): void => log.warn(`CSI plugin "${block.ID}": ${messageOf(error)}`);
  over.addEventListener('abort', () => plugins.set(key, []));
  const watch: PluginWatch = {
    block,
    connection,
    clock,
    prepare: () => ensureSocketOpens(context, block, over),
    tell(standing, before) {
      plugins.set(
        key,
        rolesOf(block).map((role) => ({ ...common, role, info: infoOf(standing, role, block.ID, allocation.ID) })),
      );
      if ((standing.trouble === undefined) === (before.trouble === undefined)) return;
      context.emit(standing.trouble === undefined ? pluginHealthy(block.ID) : pluginUnhealthy(standing.trouble));
      try {
        memo.write(standing);
      } catch (error) {
        warn(error);
      }
    },
    onTimeout(trouble) {
      context.emit(pluginUnhealthy(trouble));
      const late = `CSI plugin did not become healthy before configured ${formatDuration(block.HealthTimeout)} health timeout`;
      context.restart({ reason: `${late}: ${trouble}`, usesAttempt: true }).catch(warn);
    },
  };
  await watchPlugin(watch, memo.read() ?? starting(clock.now()), over);
}
