import { PlanKeeper } from '../mesh/plan-keeper.ts';
import { PROXY_DRIVER } from '../mesh/proxy-task.ts';
import type { AllocationContext, Hook, TaskContext, TaskHook } from './hook.ts';

/** Tells a sidecar or a gateway where the healthy instances are, for as long as it runs. */
export function proxyPlanHook(): TaskHook {
  let keeper: PlanKeeper | undefined;
  function keepCurrent(context: TaskContext): void {
    if (context.task.Driver !== PROXY_DRIVER || context.lifetime.aborted) return;
    if (!keeper || keeper.isStopped) keeper = new PlanKeeper(context);
    keeper.update(context);
  }
  return {
    name: 'proxy plan',
    prestart: keepCurrent,
    poststart: keepCurrent,
    updated: keepCurrent,
    // For one that is taken over only to be stopped, and serves through its shutdown delay.
    prekill: keepCurrent,
    exited: () => keeper?.stop(),
  };
}

/** After a withdrawal, no signal is sent until the proxies have turned away. It costs nothing if no plan has changed. */
export const meshWithdrawalHook: Hook<Pick<AllocationContext, 'machine'>> = {
  name: 'mesh',
  async prekill({ machine }) {
    await Promise.all([...machine.planKeepers].map(({ settled }) => settled));
  },
};
