import { groupBy } from '../../base/collections.ts';
import { type CheckStatus, isUp, worstOf } from '../../model/check.ts';
import type { ServiceRegistration } from '../../model/service.ts';
import { type Condition, type Tone, worstFirst } from './columns.ts';

export interface ServiceRow extends Pick<ServiceRegistration, 'ServiceName' | 'Namespace' | 'Tags'> {
  readonly instances: readonly ServiceRegistration[];
  readonly condition: Condition;
  /** Undefined where health is not known. */
  readonly up: number | undefined;
}

const TONES: Readonly<Record<CheckStatus, Tone>> = {
  critical: 'bad',
  warning: 'busy',
  pending: 'busy',
  passing: 'good',
};

/** Nomad's own catalog knows nothing of health. */
export const healthCondition = (health: CheckStatus | undefined): Condition =>
  health ? { word: health, tone: TONES[health] } : { word: '-', tone: 'over' };

export const serviceKey = ({ Namespace, ServiceName }: Pick<ServiceRow, 'Namespace' | 'ServiceName'>): string =>
  `${Namespace}/${ServiceName}`;

/** Those that need attention first. */
export const serviceRows = (registrations: readonly ServiceRegistration[]): ServiceRow[] =>
  worstFirst(
    [...groupBy(registrations, serviceKey).values()].map((instances) => {
      const { ServiceName, Namespace, Health } = instances[0] as ServiceRegistration;
      const healths = instances.map((each) => each.Health);
      return {
        ServiceName,
        Namespace,
        Tags: [...new Set(instances.flatMap(({ Tags }) => Tags ?? []))].sort(),
        instances,
        condition: healthCondition(Health && worstOf(healths)),
        up: Health && healths.filter(isUp).length,
      };
    }),
  );
