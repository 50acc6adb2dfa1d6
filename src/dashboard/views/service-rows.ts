import { groupBy } from '../../base/collections.ts';
import { type CheckStatus, isUp, worstOf } from '../../model/services/check.ts';
import type { SeenRegistration } from '../../model/services/service.ts';
import { type Condition, type Tone, worstFirst } from './columns.ts';

export interface ServiceRow extends Pick<SeenRegistration, 'ServiceName' | 'Namespace' | 'Tags'> {
  readonly instances: readonly SeenRegistration[];
  readonly condition: Condition;
  /** Undefined unless the health of all is known. */
  readonly up: number | undefined;
}

const TONES: Readonly<Record<CheckStatus, Tone>> = {
  critical: 'bad',
  warning: 'busy',
  pending: 'busy',
  passing: 'good',
};

export const healthCondition = (health: CheckStatus | undefined): Condition =>
  health ? { word: health, tone: TONES[health] } : { word: '-', tone: 'over' };

export const serviceKey = ({ Namespace, ServiceName }: Pick<ServiceRow, 'Namespace' | 'ServiceName'>): string =>
  `${Namespace}/${ServiceName}`;

/** Those that need attention first. */
export const serviceRows = (registrations: readonly SeenRegistration[]): ServiceRow[] =>
  worstFirst(
    [...groupBy(registrations, serviceKey).values()].map((instances) => {
      const { ServiceName, Namespace } = instances[0] as SeenRegistration;
      const healths = instances.flatMap((each) => each.Health ?? []);
      return {
        ServiceName,
        Namespace,
        Tags: [...new Set(instances.flatMap(({ Tags }) => Tags ?? []))].sort(),
        instances,
        condition: healthCondition(healths.length > 0 ? worstOf(healths) : undefined),
        up: healths.length === instances.length ? healths.filter(isUp).length : undefined,
      };
    }),
  );
