import type { Route } from '../../plan.ts';

const PORT = /:\d+$/;

/** The route whose host fits best: a whole name, then the longest `*.suffix`, then the longest `prefix.*`, then `*`. */
export function routeFor(routes: readonly Route[], host: string, path: string): Route | undefined {
  const asked = host.toLowerCase();
  let best: Route | undefined;
  let bestFit = 0;
  for (const route of routes) {
    if (route.path !== undefined && withoutQuery(route.path) !== withoutQuery(path)) continue;
    const fit = Math.max(...route.hosts.map((pattern) => fitOf(pattern.toLowerCase(), asked)));
    if (fit > bestFit) [best, bestFit] = [route, fit];
  }
  return best;
}

const withoutQuery = (path: string): string => path.replace(/\?.*/s, '');

/** Above any host's length. */
const RANK = 1000;

/** A pattern with no port fits any, since callers name the published port and not the listener's. */
function fitOf(pattern: string, asked: string): number {
  if (pattern === '*') return 1;
  const host = PORT.test(pattern) ? asked : asked.replace(PORT, '');
  if (pattern === host) return 3 * RANK + pattern.length;
  if (host.length < pattern.length) return 0;
  if (pattern.startsWith('*') && host.endsWith(pattern.slice(1))) return 2 * RANK + pattern.length;
  if (pattern.endsWith('*') && host.startsWith(pattern.slice(0, -1))) return RANK + pattern.length;
  return 0;
}
