// Nomad's task events, with the fields and wording that its clients expect.

import { formatDuration, MILLISECOND, type Nanos } from '../../base/time.ts';
import type { Happening } from '../../model/allocations/task-state.ts';
import { commandFor, type Missing } from '../../template/missing.ts';
import type { TaskExit } from '../drivers/driver.ts';
import type { StartFailure } from './start-failure.ts';

export type { Happening };

export const received: Happening = { Type: 'Received', DisplayMessage: 'Task received by client' };
export const started: Happening = { Type: 'Started', DisplayMessage: 'Task started by client' };
export const killed: Happening = { Type: 'Killed', DisplayMessage: 'Task successfully killed' };

export const taskSetup = (message: string): Happening => saying('Task Setup', message);

export const downloadingArtifacts: Happening = {
  Type: 'Downloading Artifacts',
  DisplayMessage: 'Client is downloading artifacts',
};

export const driverMessage = (message: string): Happening => ({
  Type: 'Driver',
  DisplayMessage: message,
  DriverMessage: message,
});

export function failedToStart({ stage, message }: StartFailure): Happening {
  const kinds = {
    validation: { Type: 'Failed Validation', ValidationError: message, Details: { validation_error: message } },
    setup: { Type: 'Setup Failure', SetupError: message, Details: { setup_error: message } },
    download: { Type: 'Failed Artifact Download', DownloadError: message, Details: { download_error: message } },
    driver: { Type: 'Driver Failure', DriverError: message, Details: { driver_error: message } },
  };
  return { ...kinds[stage], DisplayMessage: message };
}

export function terminated({ code, signal, message = '', isOutOfMemory = false }: TaskExit): Happening {
  const parts = [
    `Exit Code: ${code}`,
    signal && `Signal: ${signal}`,
    message && `Exit Message: ${JSON.stringify(message)}`,
  ];
  return {
    Type: 'Terminated',
    DisplayMessage: parts.filter(Boolean).join(', '),
    ExitCode: code,
    Signal: signal,
    Message: message,
    Details: {
      exit_code: String(code),
      signal: String(signal),
      oom_killed: String(isOutOfMemory),
      ...(message && { exit_message: message }),
    },
  };
}

export const restarting = (reason: string, delay: Nanos): Happening => ({
  Type: 'Restarting',
  DisplayMessage: `Task restarting in ${formatDuration(Math.round(delay / MILLISECOND) * MILLISECOND)}`,
  RestartReason: reason,
  StartDelay: delay,
  Details: { restart_reason: reason, start_delay: String(delay) },
});

export const restartSignaled = (reason: string): Happening => ({
  Type: 'Restart Signaled',
  DisplayMessage: reason,
  RestartReason: reason,
  Details: { restart_reason: reason },
});

export const notRestarting = (reason: string): Happening => ({
  Type: 'Not Restarting',
  DisplayMessage: reason,
  RestartReason: reason,
  FailsTask: true,
  Details: { restart_reason: reason, fails_task: 'true' },
});

export const interrupted: Happening = {
  Type: 'Interrupted',
  DisplayMessage: 'Task went down with the cluster or the machine; it starts again without using a restart attempt',
};

export const siblingFailed = (sibling: string): Happening => ({
  Type: 'Sibling Task Failed',
  DisplayMessage: `Task's sibling ${JSON.stringify(sibling)} failed`,
  FailedSibling: sibling,
  Details: { failed_sibling: sibling },
});

export const waitingForShutdownDelay = (delay: Nanos): Happening => ({
  Type: 'Waiting for shutdown delay',
  DisplayMessage: `Waiting for shutdown_delay of ${formatDuration(delay)} before killing the task.`,
});

export const stuck = (reason: string): Happening => ({
  Type: 'Stuck',
  DisplayMessage: `Still trying to remove it: ${reason}`,
  KillError: reason,
  Details: { kill_error: reason },
});

export const killing = (timeout: Nanos): Happening => ({
  Type: 'Killing',
  DisplayMessage: `Sent interrupt. Waiting ${formatDuration(timeout)} before force killing`,
  KillTimeout: timeout,
  Details: { kill_timeout: formatDuration(timeout) },
});

export const reconnected: Happening = { Type: 'Reconnected', DisplayMessage: 'Client reconnected' };

export const signaling = (signal: string, reason: string): Happening => ({
  Type: 'Signaling',
  DisplayMessage: `Task being sent signal ${signal}${reason && `: ${reason}`}`,
  TaskSignal: signal,
  TaskSignalReason: reason,
  Details: { signal, task_signal: signal, task_signal_reason: reason },
});

export const failedBy = (reason: string): Happening => ({
  Type: 'Killing',
  DisplayMessage: reason,
  KillReason: reason,
  FailsTask: true,
  Details: { kill_reason: reason, fails_task: 'true' },
});

export const leaderDead: Happening = { Type: 'Leader Task Dead', DisplayMessage: 'Leader Task in Group dead' };
export const mainTasksDead: Happening = { Type: 'Main Tasks Dead', DisplayMessage: 'Main tasks in the group died' };

const saying = (Type: string, message: string): Happening => ({
  Type,
  DisplayMessage: message,
  Message: message,
  Details: { message },
});

export const hookMessage = (message: string): Happening => saying('Task hook message', message);
export const hookFailed = (message: string): Happening => saying('Task hook failed', message);
export const pluginHealthy = (pluginId: string): Happening => saying('Plugin became healthy', `plugin: ${pluginId}`);
export const pluginUnhealthy = (trouble: string): Happening => saying('Plugin became unhealthy', `Error: ${trouble}`);
export const vaultTrouble = (message: string): Happening => saying('Vault', `Vault: ${message}; trying again`);

export function missingForTemplate(destination: string, missing: readonly Missing[]): Happening {
  const remedies = missing.flatMap((each) => commandFor(each) ?? []);
  const advice = remedies.length > 0 ? `. Supply with: ${remedies.join('; ')}` : '';
  return saying('Template', `Missing: ${missing.map(({ what }) => what).join(', ')}, for ${destination}${advice}`);
}
