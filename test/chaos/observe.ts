import { text } from 'node:stream/consumers';
import type { Api } from '../../src/client/api/api.ts';
import { ALLOCATION_LABEL } from '../../src/runtime/drivers/docker/container-spec.ts';
import type { TestEngine } from '../support/docker-engine.ts';
import type { View } from './invariants.ts';
import { TASK } from './workloads.ts';

export async function viewOf(api: Api): Promise<View> {
  const lists = ['vars', 'jobs', 'allocations', 'deployments', 'evaluations', 'nodes'];
  const [variables, stubs, allocations, deployments, evaluations, nodes] = await Promise.all(
    lists.map((name) => api.get(`/v1/${name}`)),
  );
  const inFull = async (stub) => {
    if (stub.Type !== 'service' || stub.Stop) return stub;
    const job = await api.get(`/v1/job/${stub.ID}`);
    return { ...job, revision: job.Meta.revision, count: job.TaskGroups[0].Count };
  };
  const jobs = await Promise.all(stubs.map(inFull));
  const contents = await Promise.all(variables.map(({ Path }) => api.get(`/v1/var/${Path}`)));
  const intact = contents.filter(({ Path, Items }) => Items.path === Path).map(({ Path }) => Path);
  return { variables: intact, jobs, allocations, deployments, evaluations, nodes };
}

export const logOf = (api: Api, allocation: string) =>
  text(api.stream(`/v1/client/fs/logs/${allocation}`, { task: TASK, type: 'stdout', origin: 'start', plain: true }));

/** Those that have stopped too. */
export async function containersOf(engine: TestEngine) {
  const rows = await engine.docker('ps', '--all', '--format', `{{.Names}} {{.Label "${ALLOCATION_LABEL}"}}`);
  return rows
    .split('\n')
    .filter(Boolean)
    .map((row) => row.split(' '))
    .map(([name, allocation]) => ({ name, allocation: allocation || undefined }));
}
