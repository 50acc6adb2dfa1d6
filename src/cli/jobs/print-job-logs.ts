import { once } from 'node:events';
import type { JobLogEvent } from '../../model/jobs/job-logs.ts';
import {
  formatLogLines,
  formatLogLinesAsJson,
  formatLogNotice,
  LogPrefixes,
  labelsWithin,
} from '../../render/allocations/job-logs.ts';

export type LogStyle = 'prefixed' | 'bare' | 'json';

/** Lines go to standard output, no faster than it takes them, and what is said about them to standard error. */
export async function printJobLogs(jobId: string, events: AsyncIterable<JobLogEvent>, style: LogStyle): Promise<void> {
  const { stdout, stderr } = process;
  const prefixes = new LogPrefixes(labelsWithin(jobId));
  for await (const event of events) {
    if (event.kind === 'tasks') prefixes.meet(event.tasks);
    else if (event.kind !== 'lines') stderr.write(`${formatLogNotice(event, prefixes)}\n`);
    else {
      const text =
        style === 'json'
          ? formatLogLinesAsJson(event)
          : formatLogLines(event, style === 'prefixed' ? prefixes : undefined, stdout.isTTY);
      if (!stdout.write(text)) await once(stdout, 'drain');
    }
  }
}
