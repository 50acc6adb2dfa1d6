import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { rowsThatFit } from '../../../src/cli/following/live-progress.ts';
import { shutdownStage } from '../../../src/render/rollout/progress.ts';

const allocations = ['complete', 'complete', 'running'].map((ClientStatus, index) => ({
  ID: `id${index}`,
  Name: `web.app[${index}]`,
  NodeName: 'node1',
  DesiredStatus: 'stop',
  ClientStatus,
}));
const stage = shutdownStage({ jobId: 'web', allocations, isOver: false }, {});
const shownIn = (rows) => stripVTControlCharacters(rowsThatFit(stage, { columns: 80, rows }));

test('rows keep their order while they fit, and else what is still awaited is shown first', () => {
  expect(shownIn(9)).toMatch(/^id0 .*\nid1 .*\nid2 .*stopping$/);
  expect(shownIn(8)).toMatch(/^id2 .*stopping\nid0 .*\n\.\.\. and 1 more$/);
});
