// Takes Nomad's agent and ours through one story, and compares all that they answer.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { routerOf } from '../../../src/http/router.ts';
import { LOCAL_ROUTES } from '../../../src/model/cluster/local-cluster.ts';
import { routes } from '../../http/guarded-api.ts';
import { TestCluster } from '../../support/cluster.ts';
import { freePort } from '../../support/ports.ts';
import { useNomad } from '../support/nomad-cluster.ts';
import { compare, type Difference } from './compare.ts';
import { withEvents } from './events.ts';
import { EXCEPTIONS, excuses, ROWS_OF_CHANCE } from './exceptions.ts';
import { normalise } from './normalise.ts';
import { tellStory } from './story.ts';
import { Witness } from './witness.ts';

const STORY_TIMEOUT_MS = 240_000;

/** What Nomad's agent is told too. */
const LIKE_NOMADS = `name = "node1"
client {
  network_interface = "lo"
  cpu_total_compute = 100000
  memory_total_mb   = 100000
}`;

/** These hold a conversation and give no one answer. The scenarios try the first two. */
const CONVERSATIONS = ['/v1/client/allocation/:id/exec', '/v1/job/:id/action', '/v1/agent/monitor'];

/** An archive of the agent's own kind of state, which has no fields to compare. */
const SNAPSHOT = '/v1/operator/snapshot';

const nomad = useNomad({ acl: true });
const cluster = new TestCluster();
let ours: Witness;
let differences: Difference[];

beforeAll(async () => {
  mkdirSync(cluster.home.folder);
  writeFileSync(cluster.home.configFile, LIKE_NOMADS);
  await cluster.ok('cluster', 'up', '-port', String(await freePort()));
  ours = new Witness(JSON.parse(await cluster.ok('cluster', 'env', '-json')));
});
afterAll(() => cluster.destroy());

test('the answers differ only as docs/differences.md says', { timeout: STORY_TIMEOUT_MS }, async () => {
  const theirs = new Witness(nomad.env);
  await Promise.all([theirs, ours].map((agent) => withEvents(agent, () => tellStory(agent))));
  const titles = new Set([...theirs.answers.keys(), ...ours.answers.keys()]);
  differences = [...titles].flatMap((title) =>
    compare(normalise(theirs, title), normalise(ours, title), `${title} > `),
  );
  const unexcused = differences.filter((difference) => !EXCEPTIONS.some((exception) => excuses(exception, difference)));
  expect(unexcused).toEqual([]);
});

test('every exception is still needed', () => {
  const idle = EXCEPTIONS.filter((exception) => !differences.some((difference) => excuses(exception, difference)));
  expect(idle.filter(({ row }) => !ROWS_OF_CHANCE.includes(row))).toEqual([]);
});

test('every exception has its row', () => {
  const page = readFileSync(new URL('../../../docs/differences.md', import.meta.url), 'utf8');
  expect(EXCEPTIONS.map(({ row }) => row).filter((row) => !page.includes(`\n| ${row} | `))).toEqual([]);
});

test("the story reads every route of Nomad's that we serve", () => {
  const match = routerOf(routes);
  const read = [...ours.pathsRead].filter((path) => path !== '/v1/nothing').map((path) => match('GET', path).route);
  const unread = routes.filter((route) => route.method === 'GET' && !read.includes(route)).map(({ path }) => path);
  expect(unread.filter((path) => !path.startsWith(LOCAL_ROUTES)).sort()).toEqual([...CONVERSATIONS, SNAPSHOT].sort());
});
