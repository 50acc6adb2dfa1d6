import { messageOf } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { type Gauge, gauges } from '../../model/cluster/metric.ts';
import { withJob } from '../allocations/allocations.ts';
import type { Server } from '../server.ts';
import { hostGauges, taskGauges } from './measured.ts';
import { jobGauges, labelsOfNode, nodeGauges } from './stored.ts';

/** Half of the time that Prometheus gives a scrape by default. */
const LONGEST_MEASUREMENT: Nanos = 5 * SECOND;

/** Nothing is counted or measured until someone asks. `host` is the agent's name. */
export async function gatherMetrics(server: Server, host: string): Promise<Gauge[]> {
  const { state, options } = server;
  const running = state.nodes.find().flatMap((node) => {
    const access = options.nodeAccess(node.ID);
    return access ? { node, access } : [];
  });
  const { heapUsed, rss } = process.memoryUsage();
  const stored = [
    ...gauges('runtime', { host }, { alloc_bytes: heapUsed, sys_bytes: rss }),
    ...jobGauges(state, host),
    ...running.flatMap(({ node }) => nodeGauges(state, node)),
  ];
  // The nodes share one machine.
  const ofHost = running[0]?.access
    .hostUsage()
    .then((usage) => running.flatMap(({ node }) => hostGauges(usage, labelsOfNode(node))));
  const ofTasks = running.flatMap(({ node, access }) =>
    state.allocations.find({ node: node.ID, ended: false }).map(async (record) => {
      const allocation = withJob(state, record);
      return taskGauges(allocation, await access.allocationUsage(allocation));
    }),
  );
  return [...stored, ...(await thoseInTime(server, ofHost ? [ofHost, ...ofTasks] : ofTasks))];
}

/** A Docker engine that fails or hangs costs its own tasks' figures, and no others. */
async function thoseInTime({ options }: Server, measurements: readonly Promise<Gauge[]>[]): Promise<Gauge[]> {
  const { clock, log } = options;
  let cancel = (): void => {};
  const timeUp = new Promise<never>((_, reject) => {
    cancel = clock.after(LONGEST_MEASUREMENT, () => reject(new Error('a measurement took too long')));
  });
  const outcomes = await Promise.allSettled(measurements.map((each) => Promise.race([each, timeUp])));
  cancel();
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (failure) log.warn(`Some metrics were left out: ${messageOf(failure.reason)}`);
  return outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
}
