import { randomUUID } from 'node:crypto';
import type { TestCluster } from './cluster.ts';

/** A quiet agent logs little. Called again and again, this has it say that it removed the folder of an earlier call's job. */
export async function provokeLogLine({ api }: TestCluster) {
  const Tasks = [{ Name: 'main', Driver: 'raw_exec', Config: { command: '/bin/true' } }];
  await api.put('/v1/jobs', { Job: { ID: randomUUID(), Type: 'batch', TaskGroups: [{ Name: 'app', Tasks }] } });
  await api.put('/v1/client/gc', {});
}
