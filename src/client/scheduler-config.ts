import {
  SCHEDULER_CONFIG_ROUTE,
  type SchedulerConfig,
  type StoredSchedulerConfig,
} from '../model/scheduling/scheduler-config.ts';
import type { Api } from './api/api.ts';

export const readSchedulerConfig = async (api: Api): Promise<StoredSchedulerConfig> =>
  (await api.get<{ SchedulerConfig: StoredSchedulerConfig }>(SCHEDULER_CONFIG_ROUTE)).SchedulerConfig;

/** False if the stored configuration's `ModifyIndex` is not `checkIndex`, and so nothing was changed. */
export const replaceSchedulerConfig = async (api: Api, config: SchedulerConfig, checkIndex: number): Promise<boolean> =>
  (await api.put<{ Updated: boolean }>(SCHEDULER_CONFIG_ROUTE, config, { cas: checkIndex })).Updated;
