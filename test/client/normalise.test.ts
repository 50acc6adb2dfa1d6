import { expect, test } from 'vitest';
import { Normaliser } from '../../src/client/normalise.ts';
import { explainJob } from '../../src/scheduler/explain/job.ts';
import { find, run, worldAfter } from '../scheduler/story.ts';
import { buildJob } from '../support/jobs.ts';

/** Two nodes with one address. Port 80 is taken on the first. */
function explainOn(nodeOptions, jobOptions) {
  const world = worldAfter({ a: nodeOptions, b: nodeOptions }, [run('proxy', { ports: { http: 80 } })]);
  const answered = [...world.nodes.values()].map((node) => ({ ...node, Meta: null }));
  const normaliser = new Normaliser(answered);
  const { Job, ...stub } = find(world, 'proxy[0] v0');
  const job = normaliser.job(buildJob('web', jobOptions));
  const nodes = answered.map((node) => normaliser.node(node));
  const bystanders = [normaliser.allocation(stub, Job, undefined)];
  const { Groups, Unjudged } = explainJob({ nodes, jobs: [], bystanders, unjudged: [...normaliser.unjudged] }, job, 0);
  return { fitting: Groups[0].Nodes.flatMap(({ Failed, NodeName }) => (Failed.length > 0 ? [] : NodeName)), Unjudged };
}

const LOCAL = { Attributes: { 'nomadish.version': '1' } };

test("local nodes share an address's ports, and Nomad's do not", () => {
  expect(explainOn(LOCAL, { ports: { http: 80 } }).fitting).toEqual([]);
  expect(explainOn({}, { ports: { http: 80 } }).fitting).toEqual(['b']);
});

test('on Nomad the claims on a sticky volume are taken as given, and named', () => {
  const HostVolumes = { ssd: { Name: 'ssd', Path: '/ssd', ReadOnly: false, ID: '' } };
  const options = { group: { Volumes: { data: { Type: 'host', Source: 'ssd', Sticky: true } } } };
  expect(explainOn({ HostVolumes }, options)).toEqual({
    fitting: ['a', 'b'],
    Unjudged: ['the claims on volume "ssd" of web.app'],
  });
  expect(explainOn({ ...LOCAL, HostVolumes }, options)).toEqual({ fitting: ['a', 'b'], Unjudged: [] });
});
