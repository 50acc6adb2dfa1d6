import type { Indexed } from '../record.ts';

export const SCHEDULER_ALGORITHMS = ['binpack', 'spread'] as const;

/** How the operator wants work placed, over the whole cluster. */
export interface SchedulerConfig {
  readonly SchedulerAlgorithm: (typeof SCHEDULER_ALGORITHMS)[number];
  /** Whether `memory_max` counts. */
  readonly MemoryOversubscriptionEnabled: boolean;
  /** Holds for all but management tokens. */
  readonly RejectJobRegistration: boolean;
  /** Evaluations wait, so nothing is placed or stopped. */
  readonly PauseEvalBroker: boolean;
  readonly PreemptionConfig: {
    readonly SystemSchedulerEnabled: boolean;
    readonly SysBatchSchedulerEnabled: boolean;
    readonly ServiceSchedulerEnabled: boolean;
    readonly BatchSchedulerEnabled: boolean;
  };
}

export interface StoredSchedulerConfig extends SchedulerConfig, Indexed {}

export const SCHEDULER_CONFIG_ROUTE = '/v1/operator/scheduler/configuration';

export const DEFAULT_SCHEDULER_CONFIG: SchedulerConfig = {
  SchedulerAlgorithm: 'binpack',
  MemoryOversubscriptionEnabled: false,
  RejectJobRegistration: false,
  PauseEvalBroker: false,
  PreemptionConfig: {
    SystemSchedulerEnabled: true,
    SysBatchSchedulerEnabled: false,
    ServiceSchedulerEnabled: false,
    BatchSchedulerEnabled: false,
  },
};

const PREEMPTION_SWITCHES = new Map<string, keyof SchedulerConfig['PreemptionConfig']>([
  ['system', 'SystemSchedulerEnabled'],
  ['sysbatch', 'SysBatchSchedulerEnabled'],
  ['batch', 'BatchSchedulerEnabled'],
]);

export const mayPreempt = ({ PreemptionConfig }: SchedulerConfig, jobType: string): boolean =>
  PreemptionConfig[PREEMPTION_SWITCHES.get(jobType) ?? 'ServiceSchedulerEnabled'];
