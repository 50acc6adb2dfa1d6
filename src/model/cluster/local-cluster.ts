import type { ErrorCode } from '../../base/errors.ts';
import type { Timestamp } from '../../base/time.ts';
import type { Rehearsal } from './rehearsal.ts';

/** Routes beneath this are nomadish's own, and are served on the owner's socket only. */
export const LOCAL_ROUTES = '/v1/nomadish';

export interface AgentStatus {
  readonly Pid: number;
  readonly Version: string;
  readonly Home: string;
  /** Of the TCP listener. */
  readonly Address: string;
  /** Of Consul's catalog API, unless that is off. */
  readonly ConsulAddress?: string;
  readonly StartedAt: Timestamp;
  /** Of a risk that the listeners' settings take. */
  readonly Warning?: string;
  readonly Rehearsal?: Rehearsal;
}

/** How a home is when no agent runs: never used, stopped by `cluster down`, or left by its agent. */
export type Dormancy = 'absent' | 'down' | 'unattended';

/** What another Nomad client needs to reach the local cluster as its owner. */
export interface AgentEnvironment {
  readonly NOMAD_ADDR: string;
  readonly NOMAD_TOKEN: string;
  readonly NOMAD_CACERT?: string;
  readonly NOMAD_TLS_SERVER_NAME?: string;
  readonly NOMAD_CLIENT_CERT?: string;
  readonly NOMAD_CLIENT_KEY?: string;
  readonly CONSUL_HTTP_ADDR?: string;
}

/** A command that offers to replace the agent. This and the next two pass between versions, so they can only grow. */
export interface Successor {
  readonly Version: string;
  /** The paths of Node and of the program. */
  readonly Command: readonly string[];
}

export interface Succession extends Pick<AgentStatus, 'Version' | 'Pid'> {
  /** It makes way, is no older than the command, or is not a command's to replace. */
  readonly Outcome: 'leaving' | 'current' | 'supervised';
}

export interface SuccessorNote extends Pick<Successor, 'Command'> {
  readonly Environment: Readonly<Record<string, string | undefined>>;
}

/** The one message that a background agent sends to the command that started it. */
export type StartOutcome =
  | { readonly kind: 'ready' }
  | { readonly kind: 'locked' }
  | {
      readonly kind: 'failed';
      readonly code: ErrorCode;
      readonly message: string;
      readonly why?: string;
      readonly next?: string;
    };
