import { setMaxListeners } from 'node:events';
import { UserError } from '../../base/errors.ts';
import type { Explanation } from '../../model/scheduling/explanation.ts';
import { Api, type Call, type Reply } from '../api/api.ts';

const PATIENCE_MS = 5000;

type Explainer = typeof import('./explain.ts');

/**
 * For an explanation that only adds to another message. Undefined if it cannot be had soon: a token may lack the right
 * to read nodes, or the cluster may be large. The scheduler is loaded only here, once something has failed.
 */
export async function explainBriefly(
  api: Api,
  ask: (explainer: Explainer, api: Api) => Promise<Explanation>,
  interruption?: AbortSignal,
): Promise<Explanation | undefined> {
  const explainer = await import('./explain.ts');
  const patience = AbortSignal.timeout(PATIENCE_MS);
  const signal = interruption ? AbortSignal.any([patience, interruption]) : patience;
  try {
    return await ask(explainer, new AbortableApi(api, signal));
  } catch (error) {
    if (error instanceof UserError || patience.aborted || interruption?.aborted) return undefined;
    throw error;
  }
}

class AbortableApi extends Api {
  readonly #signal: AbortSignal;

  constructor({ endpoint, scope }: Api, signal: AbortSignal) {
    super({ ...endpoint, start: undefined }, scope);
    this.#signal = signal;
    // Every request in flight listens to it.
    setMaxListeners(0, signal);
  }

  override call<Value>(path: string, call: Call): Promise<Reply<Value>> {
    return super.call(path, { ...call, signal: this.#signal });
  }
}
