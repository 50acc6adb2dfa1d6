import { Flags, type Interfaces } from '@oclif/core';
import { UserError } from '../../../base/errors.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { readSchedulerConfig, replaceSchedulerConfig } from '../../../client/scheduler-config.ts';
import { SCHEDULER_ALGORITHMS, type SchedulerConfig } from '../../../model/scheduling/scheduler-config.ts';

const onOrOff = (summary: string): Interfaces.BooleanFlag<boolean | undefined> =>
  Flags.boolean({ summary, allowNo: true });

export default class SchedulerSetConfig extends ApiCommand<typeof SchedulerSetConfig> {
  static override summary = "Change the scheduler's settings";
  static override description = 'Settings that you do not name stay as they are. So does what already runs.';
  static override examples = [
    '<%= config.bin %> operator scheduler set-config -scheduler-algorithm=spread',
    '<%= config.bin %> operator scheduler set-config -memory-oversubscription=true -preempt-system-scheduler=false',
  ];
  static override flags = {
    'scheduler-algorithm': Flags.option({
      options: SCHEDULER_ALGORITHMS,
      summary: 'Prefer the fullest node, or the emptiest',
    })(),
    'memory-oversubscription': onOrOff('Let tasks use memory up to their memory_max'),
    'reject-job-registration': onOrOff('Take jobs only from management tokens'),
    'pause-eval-broker': onOrOff('Hold all evaluations, so that nothing is placed or stopped'),
    'preempt-system-scheduler': onOrOff('Let system jobs evict work of lower priority'),
    'preempt-sysbatch-scheduler': onOrOff('Let sysbatch jobs evict work of lower priority'),
    'preempt-service-scheduler': onOrOff('Let service jobs evict work of lower priority'),
    'preempt-batch-scheduler': onOrOff('Let batch jobs evict work of lower priority'),
    'check-index': Flags.integer({ min: 0, helpValue: 'INDEX', summary: 'Refuse unless this is the Modify Index' }),
  };

  async run(): Promise<void> {
    const current = await readSchedulerConfig(this.api);
    const checkIndex = this.input.flags['check-index'] ?? current.ModifyIndex;
    if (!(await replaceSchedulerConfig(this.api, this.#changed(current), checkIndex))) {
      throw new UserError(`The settings are not at index ${checkIndex}, so nothing was changed.`, {
        code: 'conflict',
        next: `See them with: ${this.suggest('operator scheduler get-config')}`,
      });
    }
    this.print('Scheduler configuration updated!');
  }

  #changed({ PreemptionConfig: preemption, ...config }: SchedulerConfig): SchedulerConfig {
    const { flags } = this.input;
    return {
      ...config,
      SchedulerAlgorithm: flags['scheduler-algorithm'] ?? config.SchedulerAlgorithm,
      MemoryOversubscriptionEnabled: flags['memory-oversubscription'] ?? config.MemoryOversubscriptionEnabled,
      RejectJobRegistration: flags['reject-job-registration'] ?? config.RejectJobRegistration,
      PauseEvalBroker: flags['pause-eval-broker'] ?? config.PauseEvalBroker,
      PreemptionConfig: {
        ...preemption,
        SystemSchedulerEnabled: flags['preempt-system-scheduler'] ?? preemption.SystemSchedulerEnabled,
        SysBatchSchedulerEnabled: flags['preempt-sysbatch-scheduler'] ?? preemption.SysBatchSchedulerEnabled,
        ServiceSchedulerEnabled: flags['preempt-service-scheduler'] ?? preemption.ServiceSchedulerEnabled,
        BatchSchedulerEnabled: flags['preempt-batch-scheduler'] ?? preemption.BatchSchedulerEnabled,
      },
    };
  }
}
