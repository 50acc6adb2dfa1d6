import { expect, test } from 'vitest';
import { routerOf } from '../../src/http/router.ts';
import { seededDice } from '../simulation/dice.ts';
import { routes } from './api/cluster.ts';
import { requestOf } from './api/target.ts';
import { WRITES } from './api/valid-requests.ts';
import { TARGETS } from './targets.ts';

test.for(Object.entries({ hcl: 300, template: 100, filter: 300, api: 2 }))(
  'the first inputs of the %s fuzzer find nothing',
  async ([name, count]) => {
    const { generate, check } = await TARGETS[name]();
    for (let seed = 0; seed < count; seed++) await check(generate(seededDice(String(seed))));
  },
);

test('the fuzzer has a request for every route that writes', () => {
  const match = routerOf(routes);
  const reached = WRITES.map(requestOf).map(({ method, path }) => match(method, `/v1/${path.split('?')[0]}`).route);
  const missed = routes.filter((route) => route.method !== 'GET' && !reached.includes(route));
  expect(missed.map(({ method, path }) => `${method} ${path}`)).toEqual([]);
});
