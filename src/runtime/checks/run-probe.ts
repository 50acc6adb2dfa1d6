import { hostAndPort } from '../../base/address.ts';
import type { Clock } from '../../base/clock.ts';
import { messageOf, systemCodeOf } from '../../base/errors.ts';
import { formatDuration } from '../../base/time.ts';
import { withoutIdentities } from '../../model/access/identity.ts';
import { probeGrpc } from './grpc.ts';
import { probeHttp } from './http.ts';
import { type Finding, LONGEST_OUTPUT_BYTES, type Probe, type ProbeTarget } from './probe.ts';
import { isScript, probeScript, type ScriptRunner } from './script.ts';
import { probeTcp } from './tcp.ts';

const PROBES: Readonly<Record<string, Probe>> = { http: probeHttp, tcp: probeTcp, grpc: probeGrpc };

/** Docker's port proxy takes a connection, and then drops it if the container does not listen. */
const NOBODY_LISTENS: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection closed with no answer',
  EPIPE: 'connection closed with no answer',
};

export interface ProbeTools {
  readonly clock: Clock;
  /** Undefined unless that task runs. */
  scriptRunnerOf(task: string): ScriptRunner | undefined;
}

/** Probes once, within the check's timeout. Whatever goes wrong is a finding. */
export async function runProbe(target: ProbeTarget, tools: ProbeTools, stopped: AbortSignal): Promise<Finding> {
  const { check } = target;
  if (!isScript(check)) return probePort(target, tools.clock, stopped);
  try {
    // Whoever may read the job may read this, and a command sees the task's token.
    return withoutIdentities(await probeScript(check, tools.scriptRunnerOf(check.TaskName), stopped));
  } catch (error) {
    return { status: 'critical', output: `${check.Command} could not be run: ${messageOf(error)}` };
  }
}

async function probePort(target: ProbeTarget, clock: Clock, stopped: AbortSignal): Promise<Finding> {
  const { Type, Timeout, Path, GRPCService } = target.check;
  const over = new AbortController();
  const giveUp = (): void => over.abort();
  const cancelTimeout = clock.after(Timeout, giveUp);
  stopped.addEventListener('abort', giveUp);
  try {
    const probe = PROBES[Type.toLowerCase()];
    if (!probe) throw new Error(`a check of type "${Type}" is not supported by nomadish`);
    if (target.port === 0) throw new Error('the allocation has no such port');
    return await probe(target, over.signal);
  } catch (error) {
    const silence = NOBODY_LISTENS[systemCodeOf(error) ?? ''];
    const cause = over.signal.aborted ? `no answer within ${formatDuration(Timeout)}` : (silence ?? messageOf(error));
    const subject = `${hostAndPort(target)}${(GRPCService || Path).replace(/^(?=[^/])/, '/')}`;
    const output = `${subject}: ${cause.trim().slice(0, LONGEST_OUTPUT_BYTES)}`;
    return { status: 'critical', output, isUnanswered: silence !== undefined && !over.signal.aborted };
  } finally {
    cancelTimeout();
    stopped.removeEventListener('abort', giveUp);
  }
}
