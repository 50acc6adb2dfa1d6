import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import type { Check, Service } from '../../jobspec/types.ts';
import type { CheckStatus } from '../../model/services/check.ts';

/** What to probe, with every `${...}` replaced. */
export interface ProbeTarget {
  readonly check: Check;
  readonly provider: Service['Provider'];
  readonly host: string;
  readonly port: number;
}

export interface Finding {
  readonly status: Exclude<CheckStatus, 'pending'>;
  readonly output: string;
  readonly statusCode?: number;
  /** Nothing listens there, as is usual while a task starts. */
  readonly isUnanswered?: boolean;
}

/** One kind of check on a port. It throws if it gets no answer, and must let go of its connection when `signal` aborts. */
export type Probe = (target: ProbeTarget, signal: AbortSignal) => Promise<Finding>;

/** As in Nomad. */
export const LONGEST_OUTPUT_BYTES = 3072;

export const USER_AGENT = 'nomadish health check';

export const tlsOptionsOf = ({
  TLSSkipVerify,
  TLSServerName,
}: Check): Pick<ConnectionOptions, 'rejectUnauthorized' | 'servername'> => ({
  rejectUnauthorized: !TLSSkipVerify,
  ...(TLSServerName && !isIP(TLSServerName) && { servername: TLSServerName }),
});
