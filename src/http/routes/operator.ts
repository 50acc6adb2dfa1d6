import { UserError } from '../../base/errors.ts';
import { bool, text } from '../../jobspec/kinds.ts';
import {
  SCHEDULER_ALGORITHMS,
  SCHEDULER_CONFIG_ROUTE,
  type SchedulerConfig,
} from '../../model/scheduling/scheduler-config.ts';
import { putSchedulerConfig, schedulerConfigOf } from '../../server/scheduling/config.ts';
import type { JsonFields } from '../json-fields.ts';
import { asOperator } from '../needs.ts';
import { readRecord } from '../reads.ts';
import { type Route, route, written } from '../route.ts';

export const operatorRoutes: readonly Route[] = [
  route(
    `GET ${SCHEDULER_CONFIG_ROUTE}`,
    asOperator('read'),
    readRecord(
      'settings',
      (_request, state) => schedulerConfigOf(state),
      (config) => ({
        SchedulerConfig: config,
        Index: config.ModifyIndex,
        KnownLeader: true,
        LastContact: 0,
        NextToken: '',
      }),
    ),
  ),
  route(`PUT ${SCHEDULER_CONFIG_ROUTE}`, asOperator('write'), async (request, server) =>
    written(await putSchedulerConfig(server, configIn(await request.body()), request.count('cas'))),
  ),
];

/** The body is the whole configuration, so a switch that it leaves out is off. */
function configIn(body: JsonFields): SchedulerConfig {
  const wanted = body.read('SchedulerAlgorithm', text) || 'binpack';
  const SchedulerAlgorithm = SCHEDULER_ALGORITHMS.find((each) => each === wanted);
  if (!SchedulerAlgorithm)
    throw new UserError(`SchedulerAlgorithm must be "binpack" or "spread", not "${wanted}".`, { code: 'invalid' });
  const preempts = (name: string): boolean => body.object('PreemptionConfig')?.read(name, bool) ?? false;
  return {
    SchedulerAlgorithm,
    MemoryOversubscriptionEnabled: body.read('MemoryOversubscriptionEnabled', bool),
    RejectJobRegistration: body.read('RejectJobRegistration', bool),
    PauseEvalBroker: body.read('PauseEvalBroker', bool),
    PreemptionConfig: {
      SystemSchedulerEnabled: preempts('SystemSchedulerEnabled'),
      SysBatchSchedulerEnabled: preempts('SysBatchSchedulerEnabled'),
      ServiceSchedulerEnabled: preempts('ServiceSchedulerEnabled'),
      BatchSchedulerEnabled: preempts('BatchSchedulerEnabled'),
    },
  };
}
