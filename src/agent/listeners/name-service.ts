import type { Log } from '../../base/log.ts';
import type { Catalog } from '../../discovery/dns/targets.ts';
import type { ServeNames } from '../../runtime/names/relay-desk.ts';

/** DNS is loaded only when a task first needs it. */
export const nameService =
  (catalog: () => Catalog, log: Log): ServeNames =>
  async (path) => {
    const { listenForRelay } = await import('../../discovery/dns/agent-link.ts');
    const { catalogResponder } = await import('../../discovery/dns/responder.ts');
    const listener = await listenForRelay(path, catalogResponder(catalog(), log));
    return listener.on('error', (error) => log.error('Cannot take a question from the DNS relay', error));
  };
