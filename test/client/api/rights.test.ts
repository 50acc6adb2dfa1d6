import { expect, test } from 'vitest';
import { RIGHTS, rightFor } from '../../../src/client/api/rights.ts';
import { LOCAL_ROUTES } from '../../../src/model/cluster/local-cluster.ts';
import { guardedApi, routes } from '../../http/guarded-api.ts';

const rightsIn = (text: string): string[] =>
  text.match(/\w+ { policy = "\w+" }|management token|(?<!namespace |pool |variable )"[a-z-]+"(?! })/g) ?? [];

/** The agent names only the first thing that is missing, and a part of `submit-job` without the whole. */
test("what the client says that a request needs is what the agent's route asks for", async () => {
  const { holder } = await guardedApi();
  const caller = await holder('quota { policy = "read" }');
  const [compared, untold] = [[], []];
  for (const { method, path: pattern } of routes) {
    const path = pattern.replace(/:\w+|\*/g, 'x');
    const query = path === '/v1/event/stream' ? { topic: 'Job' } : {};
    const body = method === 'PUT' ? { Name: 'x', Items: { a: 'b' } } : undefined;
    const told = rightFor({ method, path, body, query });
    const { status, text } = await caller.call(`${method} ${path}?${new URLSearchParams(query)}`, body);
    if (status !== 403) continue;
    if (told === undefined) {
      if (!path.startsWith(LOCAL_ROUTES)) untold.push(`${method} ${pattern} ${text}`);
      continue;
    }
    const [asked, named] = [rightsIn(text), rightsIn(told)];
    const first = rightsIn(told.split(', and ')[0]).filter((right) => right !== '"submit-job"');
    expect.soft(named, `${method} ${pattern}: ${text}`).toEqual(expect.arrayContaining(asked));
    expect.soft(asked, `${method} ${pattern}: ${told}`).toEqual(expect.arrayContaining(first));
    compared.push(pattern);
  }
  expect(untold).toEqual([]);
  expect(compared.length).toBeGreaterThan(Object.keys(RIGHTS).length);
});

test.each([
  [
    { method: 'DELETE', path: '/v1/job/a%2Fb', query: { purge: true, namespace: 'shop' } },
    '"submit-job" or "purge-job" in namespace "shop"',
  ],
  [{ path: '/v1/var/a/b%20c' }, '"read" on variable "a/b c" in namespace "default"'],
  [{ path: '/v1/allocations', query: { namespace: '*' } }, '"read-job" in some namespace'],
  [{ method: 'PUT', path: '/v1/node/pools', body: { Name: 'gpu' } }, '"write" on node pool "gpu"'],
  [{ method: 'POST', path: '/v1/client/metadata' }, 'node { policy = "write" }'],
])('it takes the particulars from the request: %#', (request, right) => {
  expect(rightFor(request)).toBe(right);
});
