import type { StringMap } from '../record.ts';

/** `lacking` leaves some jobs unable to run. `broken` stops every command that needs the cluster. */
export type Verdict = 'ok' | 'lacking' | 'broken';

/** One line of `nomadish doctor`. */
export interface Finding {
  readonly Name: string;
  readonly Status: Verdict;
  readonly Detail: string;
  /** How to get what is lacking. */
  readonly Remedy?: string;
}

export interface Checkup {
  readonly Drivers: readonly Finding[];
  readonly Machine: readonly Finding[];
  readonly Cluster: readonly Finding[];
}

export interface DriverSurvey {
  readonly state: 'healthy' | 'unhealthy' | 'undetected';
  readonly description: string;
  readonly attributes?: StringMap;
}

/** What an agent would find, if it were started here and now. */
export interface MachineSurvey {
  readonly platform: string;
  readonly isRoot: boolean;
  readonly drivers: Readonly<Record<'raw_exec' | 'exec' | 'java' | 'docker' | 'podman', DriverSurvey>>;
  readonly dockerHost: string;
  readonly isEngineClosedToUser: boolean;
  readonly cgroups: {
    readonly version: 1 | 2;
    readonly memory?: string | undefined;
    readonly cpu?: string | undefined;
    readonly obstacle: string;
  };
  readonly obstacleToBridge: string | undefined;
  readonly obstacleToDns: string | undefined;
  /** Whether each program that artifacts may need is on the PATH. */
  readonly artifactPrograms: Readonly<Record<string, boolean>>;
  /** Of the home. */
  readonly disk: { readonly Available: number; readonly UsedPercent: number; readonly thresholdPercent: number };
}

export const fine = (Name: string, Detail: string): Finding => ({ Name, Status: 'ok', Detail });

export const lacking = (Name: string, Detail: string, Remedy: string): Finding => ({
  Name,
  Status: 'lacking',
  Detail,
  Remedy,
});

export const findingsOf = ({ Drivers, Machine, Cluster }: Checkup): Finding[] => [...Drivers, ...Machine, ...Cluster];
