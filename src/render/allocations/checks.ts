import { sortBy } from '../../base/collections.ts';
import { SECOND } from '../../base/time.ts';
import type { FailingCheck } from '../../model/jobs/rollout.ts';
import { type CheckResult, type CheckResults, nameOfCheck } from '../../model/services/check.ts';
import { quoteLog } from '../rollout/trouble.ts';
import { fields, paragraphs, printable, printableLines, section, table } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';
import { formatTime } from '../text/units.ts';

const OUTPUT_LINES_QUOTED = 5;

const inOrder = (checks: CheckResults): CheckResult[] =>
  sortBy(Object.values(checks ?? {}), ({ Service, Check }) => `${Service} ${Check}`);

const ownerOf = ({ Task }: CheckResult): string => printable(Task || '(group)');

/** The section of `alloc status`. */
export function formatCheckTable(checks: CheckResults): string | false {
  const rows = inOrder(checks);
  if (rows.length === 0) return false;
  return section(
    'Nomad Service Checks:',
    table(rows, [
      { title: 'Service', cell: ({ Service }) => printable(Service) },
      { title: 'Task', cell: ownerOf },
      { title: 'Name', cell: ({ Check }) => printable(Check) },
      { title: 'Mode', cell: ({ Mode }) => Mode },
      { title: 'Status', cell: ({ Status }) => formatStatus(Status) },
    ]),
  );
}

/** All that `alloc checks` prints. */
export function formatChecks(checks: CheckResults): string {
  const rows = inOrder(checks);
  const details = rows.map((result) =>
    fields({
      ID: result.ID,
      Name: printable(result.Check),
      Group: printable(result.Group),
      Task: ownerOf(result),
      Service: printable(result.Service),
      Status: formatStatus(result.Status),
      StatusCode: result.StatusCode || undefined,
      Mode: result.Mode,
      Timestamp: formatTime(result.Timestamp * SECOND),
      Output: printableLines(result.Output.replaceAll('\r\n', '\n').trim()),
    }),
  );
  return paragraphs(`Status of ${rows.length} Nomad Service Checks`, ...details);
}

/** A sentence that names the check, and then its last output as a quotation. */
export function describeFailingCheck({ allocation, result }: FailingCheck): string[] {
  const { Check, Service, Status, StatusCode, Output } = result;
  const verdict = Status === 'pending' ? 'has yet to pass' : Status === 'warning' ? 'warns' : 'fails';
  const subject = `${nameOfCheck(Check, Service)} in ${allocation.Name}`;
  return [
    printable(`${subject} ${verdict}${StatusCode ? ` with HTTP status ${StatusCode}` : ''}.`),
    ...quoteOutput(Output),
  ];
}

export function quoteOutput(output: string): string[] {
  const lines = output.split(/\r?\n/).filter((line) => line.trim());
  return quoteLog(lines.slice(0, OUTPUT_LINES_QUOTED));
}
