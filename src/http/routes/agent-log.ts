import { Readable } from 'node:stream';
import { UserError } from '../../base/errors.ts';
import { LOG_LEVELS, type LogEntry, logLine } from '../../base/log.ts';
import { nodeById } from '../../server/lookups.ts';
import { onAgent } from '../needs.ts';
import type { ApiRequest } from '../request.ts';
import { type Route, route } from '../route.ts';

/** A reader that is this far behind loses lines, so that it cannot make the agent hold them. */
const MOST_LINES_BEHIND = 1000;

/** The nodes run inside the agent, so there is one log whichever of them is named. */
export const agentLogRoutes: readonly Route[] = [
  route('GET /v1/agent/monitor', onAgent('read'), (request, { state, options: { log } }) => {
    const nodeId = request.text('node_id');
    if (nodeId) nodeById(state, nodeId);
    const [isWanted, isPlain] = [levelsIn(request), request.flag('plain')];
    const format = request.flag('log_json') ? jsonLine : logLine;
    const lines = new Readable({ objectMode: true, highWaterMark: MOST_LINES_BEHIND, read: () => {} });
    const stop = log.follow?.((entry) => {
      if (!isWanted(entry) || lines.readableLength >= MOST_LINES_BEHIND) return;
      lines.push(isPlain ? format(entry) : framed(format(entry)));
    });
    request.signal.addEventListener('abort', () => {
      stop?.();
      lines.push(null);
    });
    return isPlain
      ? { contentType: 'text/plain', stream: lines }
      : { contentType: 'application/json', stream: lines, heartbeat: '{}' };
  }),
];

function levelsIn(request: ApiRequest): (entry: LogEntry) => boolean {
  const name = request.text('log_level') ?? 'info';
  const lowest = (LOG_LEVELS as readonly string[]).indexOf(name.toLowerCase());
  if (lowest < 0) throw new UserError(`Unknown log level: ${name}`, { code: 'invalid' });
  return ({ level }) => LOG_LEVELS.indexOf(level) >= lowest;
}

const jsonLine = ({ level, text, time }: LogEntry): string =>
  `${JSON.stringify({ '@level': level, '@message': text, '@module': 'agent', '@timestamp': time })}\n`;

const framed = (line: string): string =>
  JSON.stringify({ Data: Buffer.from(line).toString('base64'), FileEvent: 'log' });
