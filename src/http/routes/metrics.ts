import { groupBy } from '../../base/collections.ts';
import { MILLISECOND, type Nanos } from '../../base/time.ts';
import type { Gauge } from '../../model/cluster/metric.ts';
import { gatherMetrics } from '../../server/metrics/gather.ts';
import { onAgent } from '../needs.ts';
import { type Route, route } from '../route.ts';

export const metricRoutes = (agentName: string): Route[] => [
  route('GET /v1/metrics', onAgent('read'), async (request, server) => {
    const format = request.choice('format', ['json', 'prometheus'], 'json');
    const Gauges = await gatherMetrics(server, agentName);
    if (format === 'prometheus')
      return { contentType: 'text/plain; version=0.0.4; charset=utf-8', stream: prometheusText(Gauges) };
    const Timestamp = asGoPrints(server.options.clock.now());
    return { json: { Timestamp, Gauges, PrecisionGauges: [], Points: [], Counters: [], Samples: [] } };
  }),
];

const asGoPrints = (time: Nanos): string =>
  `${new Date(time / MILLISECOND).toISOString().slice(0, 19).replace('T', ' ')} +0000 UTC`;

/** The format wants all the series of one name together. */
async function* prometheusText(gauges: readonly Gauge[]): AsyncGenerator<string> {
  for (const [name, series] of groupBy(gauges, ({ Name }) => Name.replaceAll('.', '_'))) {
    const lines = series.map(({ Labels, Value }) => `${name}{${Object.entries(Labels).map(label)}} ${Value}\n`);
    yield `# TYPE ${name} gauge\n${lines.join('')}`;
  }
}

const label = ([name, value]: [string, string]): string =>
  `${name}="${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
