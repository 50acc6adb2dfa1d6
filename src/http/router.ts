import createRouter, { type HTTPMethod } from 'find-my-way';
import { groupBy, remember } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import { anyone } from './needs.ts';
import { type Route, route } from './route.ts';
import { refusalOf, UNSUPPORTED_FEATURES } from './unsupported.ts';

const METHODS = ['GET', 'PUT', 'POST', 'DELETE'] as const;
const LONGEST_ID = 4096;
/** As in `versions/NAME/tag`. */
const MOST_SEGMENTS_AFTER_JOB = 3;

type Tree = ReturnType<typeof createRouter>;

export interface Match {
  readonly route: Route;
  readonly params: Readonly<Record<string, string | undefined>>;
}

/** The path is known, but not with that method. */
export class WrongMethod extends UserError {
  readonly allowed: readonly string[];

  constructor(allowed: readonly string[]) {
    super('Invalid method', { code: 'invalid', why: `This route takes ${allowed.join(', ')}.` });
    this.allowed = allowed;
  }
}

/** Those who try to log in have no token yet, so everyone is told the same. */
const refusals = (): Route[] =>
  UNSUPPORTED_FEATURES.flatMap((feature) =>
    feature.routes.map((signature) =>
      route(signature, anyone, () => {
        throw refusalOf(feature);
      }),
    ),
  );

/** Such as `job`, of `/v1/job/web`. Empty for a path that has none. */
const sectionOf = (path: string): string => /^\/v1\/([\w-]+)/.exec(path)?.[1] ?? '';

function treeOf(routes: readonly Route[]): Tree {
  const tree = createRouter({ maxParamLength: LONGEST_ID });
  for (const each of routes) tree.on(each.method === 'PUT' ? ['PUT', 'POST'] : each.method, each.path, () => {}, each);
  return tree;
}

export function routerOf(served: readonly Route[]): (method: string, path: string) => Match {
  const sections = groupBy([...served, ...refusals()], ({ path }) => sectionOf(path));
  // Compiling all the routes would take a tenth of the agent's start, so each section waits for its first request.
  const trees = new Map<string, Tree>();
  const treeFor = (section: string): Tree =>
    remember(trees, section, () => treeOf([...new Set([section, ''])].flatMap((each) => sections.get(each) ?? [])));

  return (method, path) => {
    if (!isDecodable(path)) throw new UserError(`${path} is not a valid path`, { code: 'invalid' });
    const section = sectionOf(decodeURIComponent(path));
    const router = treeFor(sections.has(section) ? section : '');
    for (const reading of readingsOf(path)) {
      const match = router.find(method as HTTPMethod, reading);
      if (match) return { route: match.store, params: match.params };
      // Before any longer id is tried: `DELETE /v1/job/web/summary` must not stop a job named `web/summary`.
      const allowed = METHODS.filter((other) => router.find(other, reading));
      if (allowed.length > 0) throw new WrongMethod(allowed);
    }
    throw new UserError(`${method} ${path} is not supported by nomadish`, {
      code: 'unsupported',
      why: 'There is no such route.',
    });
  };
}

/** The id of a child job holds a slash, which Nomad's clients need not escape. The shortest id comes first. */
function* readingsOf(path: string): Generator<string> {
  yield path;
  if (!path.startsWith('/v1/job/')) return;
  const segments = path.slice('/v1/job/'.length).split('/');
  for (let length = Math.max(2, segments.length - MOST_SEGMENTS_AFTER_JOB); length <= segments.length; length++)
    yield ['/v1/job', segments.slice(0, length).join('%2F'), ...segments.slice(length)].join('/');
}

function isDecodable(path: string): boolean {
  try {
    decodeURIComponent(path);
    return true;
  } catch {
    return false;
  }
}
