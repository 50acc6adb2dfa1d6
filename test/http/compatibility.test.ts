import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { routerOf } from '../../src/http/router.ts';
import { UNSUPPORTED_FEATURES } from '../../src/http/unsupported.ts';
import { LOCAL_ROUTES } from '../../src/model/cluster/local-cluster.ts';
import { guardedApi, routes } from './guarded-api.ts';

const page = readFileSync(new URL('../../docs/compatibility.md', import.meta.url), 'utf8');

/** The cells of each row under a heading. */
const rowsUnder = (heading: string) =>
  page
    .split(/^#+ /m)
    .find((section) => section.startsWith(`${heading}\n`))
    .split('\n')
    .filter((line) => line.startsWith('| ') && line.includes('`'))
    .map((line) => line.slice(2, -2).split(' | '));

/** A cell has items such as `GET PUT /v1/jobs`. */
const signaturesIn = (cell: string) =>
  [...cell.matchAll(/`([A-Z ]+) (\/[^`]*)`/g)].flatMap(([, methods, path]) =>
    methods.split(' ').map((method) => `${method} ${path}`),
  );

const served = rowsUnder('Routes that are served').flatMap(([, cell]) => signaturesIn(cell));
const refused = rowsUnder('Routes that are refused');
const example = (signature: string) => signature.replace(/:\w+|\*/g, 'x');

test('the page lists exactly the routes that are served, and each of its rows reaches that route', () => {
  expect(served.toSorted()).toEqual(routes.map(({ method, path }) => `${method} ${path}`).sort());
  const match = routerOf(routes);
  for (const signature of served) {
    const [method, path] = example(signature).split(' ');
    for (const each of method === 'PUT' ? ['PUT', 'POST'] : [method]) {
      const { route } = match(each, path);
      expect(`${route.method} ${route.path}`).toBe(signature);
    }
  }
});

test('the page describes each of our own routes', () => {
  const described = rowsUnder('Our own routes').flatMap(([cell]) => signaturesIn(cell));
  expect(described.map((signature) => signature.replace(' ', ` ${LOCAL_ROUTES}`)).sort()).toEqual(
    served.filter((signature) => signature.includes(LOCAL_ROUTES)).sort(),
  );
});

test('the page lists exactly the routes that are refused, and anyone who calls one is told what the page says', async () => {
  expect(refused.map(([name, cell]) => [name, signaturesIn(cell).sort()])).toEqual(
    UNSUPPORTED_FEATURES.map(({ name, routes }) => [name, routes.toSorted()]),
  );
  const stranger = (await guardedApi()).bearer('');
  for (const [name, cell, instead] of refused)
    for (const signature of signaturesIn(cell))
      expect(await stranger.call(example(signature)), signature).toEqual({
        status: 501,
        text: `${name} are not supported by nomadish.\n${instead.replaceAll('`', '')}`,
      });
});
