import type { StoredSchedulerConfig } from '../../model/scheduling/scheduler-config.ts';
import { fields } from '../text/layout.ts';

export const formatSchedulerConfig = ({ PreemptionConfig: preemption, ...config }: StoredSchedulerConfig): string =>
  fields({
    'Scheduler Algorithm': config.SchedulerAlgorithm,
    'Memory Oversubscription': config.MemoryOversubscriptionEnabled,
    'Reject Job Registration': config.RejectJobRegistration,
    'Pause Eval Broker': config.PauseEvalBroker,
    'Preemption System Scheduler': preemption.SystemSchedulerEnabled,
    'Preemption Service Scheduler': preemption.ServiceSchedulerEnabled,
    'Preemption Batch Scheduler': preemption.BatchSchedulerEnabled,
    'Preemption SysBatch Scheduler': preemption.SysBatchSchedulerEnabled,
    'Modify Index': config.ModifyIndex,
  });
