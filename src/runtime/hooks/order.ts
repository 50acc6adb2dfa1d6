import { dispatchPayloadHook } from './dispatch-payload.ts';
import { allocationFoldersHook, taskFoldersHook } from './folders.ts';
import type { AllocationHook, TaskHook } from './hook.ts';
import { logFilesHook } from './log-files.ts';
import { portsHook } from './ports.ts';
import { groupServicesHook, taskServicesHook } from './services.ts';
import { groupShutdownDelayHook, taskShutdownDelayHook } from './shutdown-delay.ts';

// Hooks run in this order at every moment. Services come before the delay, which is time for callers to notice.

export const ALLOCATION_HOOKS: readonly AllocationHook[] = [
  allocationFoldersHook,
  portsHook,
  groupServicesHook,
  groupShutdownDelayHook,
];

export const TASK_HOOKS: readonly TaskHook[] = [
  taskFoldersHook,
  dispatchPayloadHook,
  logFilesHook,
  taskServicesHook,
  taskShutdownDelayHook,
];
