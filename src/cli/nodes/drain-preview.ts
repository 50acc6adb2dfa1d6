import chalk from 'chalk';
import { noticedRehearsal } from '../../client/contexts/rehearsal.ts';
import { isLocalCluster } from '../../client/local/local-address.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import { type DrainForecast, lacksOnlyNodes } from '../../model/scheduling/explanation.ts';
import { formatDrainForecast } from '../../render/nodes/drain-forecast.ts';
import type { DrainContext } from './drain-context.ts';

export async function forecastDrain(nodes: readonly NodeStub[], { api, spec }: DrainContext): Promise<DrainForecast> {
  // It loads the scheduler.
  const { readDrainForecast } = await import('../../client/explain/explain.ts');
  const ids = nodes.map(({ ID }) => ID);
  return readDrainForecast(api, ids, spec);
}

/** Prints what a drain would do. Says whether there is stranded work that `node add` could give a place. */
export async function previewDrain(nodes: readonly NodeStub[], context: DrainContext): Promise<boolean> {
  const { flags, spec, suggest, print } = context;
  const forecast = await forecastDrain(nodes, context);
  print(`${formatDrainForecast(forecast, nodes, spec, suggest)}\n`);
  return forecast.Stranded.some(({ Nodes }) => lacksOnlyNodes(Nodes)) && isLocalCluster(flags.address);
}

export function strandedAdvice([node]: readonly NodeStub[], { suggest }: DrainContext): string {
  const like = node && noticedRehearsal() ? ['-like', node.Name] : [];
  return chalk.cyan(`Give the work a place with: ${suggest('node add', like)}`);
}
