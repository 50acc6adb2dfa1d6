// A change of health, as an event of a task. Nomad has none. To begin by passing is no change.

import { type ContainerHealth, type Happening, HEALTH_CHANGED } from '../../model/allocations/task-state.ts';
import type { StringMap } from '../../model/record.ts';
import { type CheckState, type CheckStatus, excerptOf, nameOfCheck } from '../../model/services/check.ts';

export function checkChanged(from: CheckStatus, now: CheckState): Happening | undefined {
  const { Name: check, ServiceName: service, Status: to, Output } = now;
  if (from === 'pending' && to === 'passing') return undefined;
  return healthChanged(nameOfCheck(check, service), { check, service, from, to, output: excerptOf(Output) });
}

export function containerChanged(from: ContainerHealth['Status'], now: ContainerHealth): Happening | undefined {
  const { Status: to, Output } = now;
  if (from === 'starting' && to !== 'unhealthy') return undefined;
  return healthChanged('The container', { from, to, output: excerptOf(Output) });
}

function healthChanged(subject: string, Details: Record<'from' | 'to' | 'output', string> & StringMap): Happening {
  const { from, to, output } = Details;
  const message = `${subject} went from ${from} to ${to}${output && `: ${output}`}`;
  return { Type: HEALTH_CHANGED, DisplayMessage: message, Message: message, Details };
}
