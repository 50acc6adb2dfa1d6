import { UserError } from '../../base/errors.ts';
import { currentHome } from './home.ts';

const LOOPBACK_NAMES = ['localhost', '127.0.0.1'];

/** Whether NOMAD_ADDR, set or not, leads to the local cluster. It asks only the owner's socket, and starts nothing. */
export async function isLocalCluster(address: string | undefined): Promise<boolean> {
  if (!address) return true;
  if (!URL.canParse(address)) return false;
  try {
    const [url, home] = [new URL(address), currentHome()];
    if (url.protocol === 'unix:') return decodeURIComponent(url.pathname) === home.socket;
    const { agentStatus } = await import('./local-cluster.ts');
    const status = await agentStatus(home);
    return status !== undefined && originOf(new URL(status.Address)) === originOf(url);
  } catch (error) {
    // A local cluster that cannot be asked must not stand in the way of using another.
    if (error instanceof UserError) return false;
    throw error;
  }
}

const originOf = ({ protocol, hostname, port }: URL): string =>
  `${protocol}//${LOOPBACK_NAMES.includes(hostname) ? 'localhost' : hostname}:${port}`;
