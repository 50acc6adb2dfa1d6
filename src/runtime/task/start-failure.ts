import { messageOf, UserError } from '../../base/errors.ts';

/** Why a task could not be started, in words for the operator. It becomes one task event. */
export class StartFailure extends Error {
  override readonly name = 'StartFailure';
  readonly stage: 'validation' | 'setup' | 'download' | 'driver';
  /** Whether trying again on this node could end differently. */
  readonly mayPass: boolean;

  constructor(stage: StartFailure['stage'], message: string, { mayPass = false } = {}) {
    super(message);
    this.stage = stage;
    this.mayPass = mayPass;
  }
}

/** A driver's `config` is decoded with a `UserError`. What else goes wrong, such as a full disk, may pass. */
export function asStartFailure(error: unknown): StartFailure {
  if (error instanceof StartFailure) return error;
  if (error instanceof UserError) return new StartFailure('validation', error.message);
  return new StartFailure('driver', `cannot start the task: ${messageOf(error)}`, { mayPass: true });
}
