/** Why a task could not be started, in words for the operator. It becomes one task event. */
export class StartFailure extends Error {
  override readonly name = 'StartFailure';
  readonly stage: 'validation' | 'setup' | 'driver';
  /** Whether trying again on this node could end differently. */
  readonly mayPass: boolean;

  constructor(stage: StartFailure['stage'], message: string, { mayPass = false } = {}) {
    super(message);
    this.stage = stage;
    this.mayPass = mayPass;
  }
}
