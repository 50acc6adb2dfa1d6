import type { Job } from '../../jobspec/types.ts';
import { UNSTORED } from '../../model/record.ts';
import {
  DEFAULT_SCHEDULER_CONFIG,
  type SchedulerConfig,
  type StoredSchedulerConfig,
} from '../../model/scheduling/scheduler-config.ts';
import type { State } from '../../state/tables.ts';
import type { Server } from '../server.ts';

export const SCHEDULER_SETTING = 'scheduler';

export function schedulerConfigOf(state: State): StoredSchedulerConfig {
  const {
    Value = DEFAULT_SCHEDULER_CONFIG,
    CreateIndex = 1,
    ModifyIndex = 1,
  } = state.settings.get(SCHEDULER_SETTING) ?? {};
  return { ...(Value as SchedulerConfig), CreateIndex, ModifyIndex };
}

/** With `checkIndex`, nothing changes unless that is still the configuration's `ModifyIndex`. */
export const putSchedulerConfig = (
  server: Server,
  config: SchedulerConfig,
  checkIndex?: number,
): Promise<{ readonly Updated: boolean; readonly Index: number }> =>
  server.write('SettingChanged', (tx) => {
    const { ModifyIndex } = schedulerConfigOf(tx);
    if (checkIndex !== undefined && checkIndex !== ModifyIndex) return { Updated: false, Index: ModifyIndex };
    tx.settings.put({ ...UNSTORED, Name: SCHEDULER_SETTING, Value: config });
    return { Updated: true, Index: tx.index };
  });

export function oversubscriptionWarnings(state: State, { TaskGroups }: Job): string[] {
  if (schedulerConfigOf(state).MemoryOversubscriptionEnabled) return [];
  return TaskGroups.flatMap((group) =>
    group.Tasks.filter(({ Resources }) => Resources.MemoryMaxMB !== 0).map(
      ({ Name }) =>
        `Memory oversubscription is not enabled; Task "${group.Name}.${Name}" memory_max value will be ignored. ` +
        'Turn it on with: nomadish operator scheduler set-config -memory-oversubscription=true',
    ),
  );
}
