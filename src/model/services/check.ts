import { createHash } from 'node:crypto';
import type { Nanos } from '../../base/time.ts';
import { listeningCheckOf } from '../../jobspec/connect/sidecar.ts';
import type { Check, Service, TaskGroup } from '../../jobspec/types.ts';
import { type Allocation, groupOf } from '../allocations/allocation.ts';

/** Consul's three verdicts, and the time before the first. */
export type CheckStatus = 'pending' | 'passing' | 'warning' | 'critical';

/** How a check stands. A node reports it when the status changes, and not for each probe. */
export interface CheckState {
  /** The registration that it vouches for. */
  readonly ServiceID: string;
  readonly ServiceName: string;
  readonly Name: string;
  readonly Status: CheckStatus;
  readonly Since: Nanos;
  /** Since when it has been passing or warning, if it is. */
  readonly UpSince: Nanos | null;
  /** Of the probe that brought this status about. */
  readonly Output: string;
}

/** By the id of the check. */
export type CheckStates = Readonly<Record<string, CheckState>>;

/** A check's latest probe, as /v1/client/allocation/:id/checks has it. */
export interface CheckResult {
  readonly ID: string;
  readonly Check: string;
  /** The allocation's name. */
  readonly Group: string;
  readonly Service: string;
  readonly Task?: string;
  /** A `readiness` check has no say in a deployment. */
  readonly Mode: 'healthiness' | 'readiness';
  readonly Status: 'pending' | 'success' | 'warning' | 'failure';
  readonly StatusCode?: number;
  readonly Output: string;
  /** In seconds. */
  readonly Timestamp: number;
}

export type CheckResults = Readonly<Record<string, CheckResult>> | null;

/** A check as the job has it. */
export interface DeclaredCheck {
  /** Follows from what is probed and how, so an edited check is a new one, with no past. */
  readonly id: string;
  readonly check: Check;
  readonly service: Service;
  /** Absent for a service of the group. */
  readonly task: string | undefined;
  /** It is the one that the service's sidecar is given, and vouches for that alone. */
  readonly isOfSidecar: boolean;
}

export const checksOf = (allocation: Pick<Allocation, 'ID' | 'Job' | 'TaskGroup'>): DeclaredCheck[] =>
  checksIn(groupOf(allocation)).map((declared) => {
    const { check, service, task } = declared;
    const { Name, PortLabel, Address, Provider, TaskName } = service;
    const identity = JSON.stringify([allocation.ID, task, Name, PortLabel, Address, Provider, TaskName, check]);
    return { ...declared, id: createHash('sha256').update(identity).digest('hex').slice(0, 32) };
  });

export const declaredIn = (group: TaskGroup): Check[] => checksIn(group).map(({ check }) => check);

const checksIn = (group: TaskGroup): Omit<DeclaredCheck, 'id'>[] =>
  servicesOf(group).flatMap(({ service, task }) => {
    const listening = listeningCheckOf(service);
    const all = [...(service.Checks ?? []), ...(listening ? [listening] : [])];
    return all.map((check) => ({ check, service, task, isOfSidecar: check === listening }));
  });

const servicesOf = ({ Services, Tasks }: TaskGroup): Pick<DeclaredCheck, 'service' | 'task'>[] => [
  ...(Services ?? []).map((service) => ({ service, task: undefined })),
  ...Tasks.flatMap(({ Name, Services }) => (Services ?? []).map((service) => ({ service, task: Name }))),
];

const WORST_FIRST: readonly CheckStatus[] = ['critical', 'pending', 'warning'];

export const worstOf = (statuses: readonly CheckStatus[]): CheckStatus =>
  WORST_FIRST.find((status) => statuses.includes(status)) ?? 'passing';

export const isUp = (status: CheckStatus): boolean => status === 'passing' || status === 'warning';

/** For the start of a sentence. A check that the job gave no name has one that only repeats its service's. */
export const nameOfCheck = (check: string, service: string): string =>
  `${check === `service: "${service}" check` ? 'The check' : `Check "${check}"`} of service "${service}"`;

const LONGEST_EXCERPT = 200;

/** The beginning of a probe's output, on one line. */
export const excerptOf = (output: string): string => output.replace(/\s+/g, ' ').trim().slice(0, LONGEST_EXCERPT);
