import type { Clock } from '../../base/clock.ts';
import { messageOf, systemCodeOf } from '../../base/errors.ts';
import { formatDuration } from '../../base/time.ts';
import { probeHttp } from './http.ts';
import { authorityOf, type Finding, type Probe, type ProbeTarget } from './probe.ts';
import { probeTcp } from './tcp.ts';

const PROBES: Readonly<Record<string, Probe>> = { http: probeHttp, tcp: probeTcp };

/** Docker's port proxy takes a connection, and then drops it if the container does not listen. */
const NOBODY_LISTENS: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection closed with no answer',
};

/** Probes once, within the check's timeout. Whatever goes wrong is a finding. */
export async function runProbe(target: ProbeTarget, clock: Clock, stopped: AbortSignal): Promise<Finding> {
  const { Type, Timeout, Path } = target.check;
  const over = new AbortController();
  const giveUp = (): void => over.abort();
  const cancelTimeout = clock.at(clock.now() + Timeout, giveUp);
  stopped.addEventListener('abort', giveUp);
  try {
    const probe = PROBES[Type.toLowerCase()];
    if (!probe) throw new Error(`a check of type "${Type}" is not supported by nomadish`);
    if (target.port === 0) throw new Error('the allocation has no such port');
    return await probe(target, over.signal);
  } catch (error) {
    const silence = NOBODY_LISTENS[systemCodeOf(error) ?? ''];
    const cause = over.signal.aborted ? `no answer within ${formatDuration(Timeout)}` : (silence ?? messageOf(error));
    const output = `${authorityOf(target)}${Path.replace(/^(?=[^/])/, '/')}: ${cause.trim()}`;
    return { status: 'critical', output, isUnanswered: silence !== undefined && !over.signal.aborted };
  } finally {
    cancelTimeout();
    stopped.removeEventListener('abort', giveUp);
  }
}
