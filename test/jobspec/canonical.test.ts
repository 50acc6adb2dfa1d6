import { expect, test } from 'vitest';
import { canonicalJob } from '../../src/jobspec/canonical.ts';
import { jobText, written } from './support.ts';

test('a canonical job has the names and defaults that Nomad gives before a server sees it', () => {
  const text = jobText({
    job: 'periodic { cron = "@daily" }',
    group: 'service { connect { gateway { proxy {} } } }; service { name = "${JOB}-x" }',
    task: 'service {}; identity { env = true }',
  });
  expect(canonicalJob(written(text))).toMatchObject({
    Periodic: { Specs: [] },
    TaskGroups: [
      {
        Services: [
          { Name: 'j-g', Namespace: null, Connect: { Gateway: { Proxy: { ConnectTimeout: 5e9 } } } },
          { Name: '${JOB}-x' },
        ],
        Tasks: [{ Services: [{ Name: 'j-g-t' }], Identities: [] }],
      },
    ],
  });
});
