// What a task's `lifecycle` block makes of it.

import type { Task } from '../../jobspec/types.ts';

type Role = Pick<Task, 'Lifecycle'>;

export const isMain = ({ Lifecycle }: Role): boolean => !Lifecycle;

export const isPoststop = ({ Lifecycle }: Role): boolean => Lifecycle?.Hook === 'poststop';

/** Whether the main tasks wait for its end, and not merely for its start. */
export const mustFinishFirst = ({ Lifecycle }: Role): boolean => Lifecycle?.Hook === 'prestart' && !Lifecycle.Sidecar;
