import { TaskVault } from '../vault/task-vault.ts';
import { artifactsHook } from './artifacts.ts';
import { groupChecksHook, taskChecksHook } from './checks.ts';
import { consulAddressHook } from './consul-address.ts';
import { csiPluginHook } from './csi-plugin.ts';
import { csiVolumesHook } from './csi-volumes.ts';
import { dispatchPayloadHook } from './dispatch-payload.ts';
import { ephemeralDiskHook } from './ephemeral-disk.ts';
import { allocationFoldersHook, taskFoldersHook } from './folders.ts';
import type { AllocationHook, TaskHook } from './hook.ts';
import { identitiesHook } from './identities.ts';
import { logFilesHook } from './log-files.ts';
import { meshWithdrawalHook, proxyPlanHook } from './mesh.ts';
import { nameServerHook } from './name-server.ts';
import { groupNetworkHook, taskNetworkHook } from './network.ts';
import { portsHook } from './ports.ts';
import { secretsHook } from './secrets.ts';
import { groupServicesHook, taskServicesHook } from './services.ts';
import { groupShutdownDelayHook, taskShutdownDelayHook } from './shutdown-delay.ts';
import { taskApiHook } from './task-api.ts';
import { templatesHook } from './templates.ts';
import { vaultHook } from './vault.ts';
import { volumeMountsHook } from './volume-mounts.ts';

// Hooks run in this order at every moment. Services come before the mesh and the delay, which let callers notice.
// Checks come before services, so that no service is reported without its checks.

export const ALLOCATION_HOOKS: readonly AllocationHook[] = [
  allocationFoldersHook,
  ephemeralDiskHook,
  csiVolumesHook,
  portsHook,
  groupNetworkHook,
  groupChecksHook,
  groupServicesHook,
  meshWithdrawalHook,
  groupShutdownDelayHook,
];

/** Made anew for each task, since a hook may keep watch for as long as its task lives. */
export const taskHooks = (vault = new TaskVault()): readonly TaskHook[] => [
  taskFoldersHook,
  taskNetworkHook(),
  identitiesHook(),
  taskApiHook(),
  consulAddressHook,
  vaultHook(vault),
  secretsHook(vault),
  dispatchPayloadHook,
  artifactsHook,
  templatesHook(vault),
  volumeMountsHook,
  proxyPlanHook(),
  nameServerHook(),
  logFilesHook,
  taskChecksHook,
  taskServicesHook,
  meshWithdrawalHook,
  taskShutdownDelayHook,
  csiPluginHook(),
];
