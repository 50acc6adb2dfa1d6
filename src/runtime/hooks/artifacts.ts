import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { mapValues } from '../../base/collections.ts';
import { messageOf, UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { withoutSecrets } from '../../jobspec/artifact-source.ts';
import type { Artifact } from '../../jobspec/types.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { deliver } from '../artifacts/deliver.ts';
import { ownerFor } from '../artifacts/owner.ts';
import { fileNameOf } from '../folders.ts';
import { downloadingArtifacts } from '../task/events.ts';
import { interpolate } from '../task/interpolate.ts';
import { hostPathOf } from '../task/paths.ts';
import { StartFailure } from '../task/start-failure.ts';
import type { TaskContext, TaskHook } from './hook.ts';

/** Fetches a task's artifacts in order, each once: a restart keeps what the task made of them. */
export const artifactsHook: TaskHook = {
  name: 'artifacts',
  async prestart(context) {
    const { task, recordsFolder, emit } = context;
    const records = join(recordsFolder, `${fileNameOf(task.Name)}.artifacts`);
    const missing = (task.Artifacts ?? [])
      .map((artifact, index) => ({ artifact, receipt: join(records, `${index}.done`) }))
      .filter(({ receipt }) => !existsSync(receipt));
    if (missing.length > 0) emit(downloadingArtifacts);
    for (const { artifact, receipt } of missing) {
      await inScratchFolder(join(records, 'scratch'), async (scratchFolder) => {
        await provide(artifact, scratchFolder, context).catch((error) => {
          throw failureOf(artifact, error);
        });
        await writeFile(receipt, '');
      });
    }
  },
};

/** Each try has a new folder, since the `git` of an agent that was killed may still be at work in the last. */
async function inScratchFolder(parent: string, work: (folder: string) => Promise<void>): Promise<void> {
  // What cannot be removed now goes with the allocation's records.
  const clear = (): Promise<void> => removeTree(parent).catch(() => {});
  await clear();
  await mkdir(parent, { recursive: true, mode: 0o700 });
  try {
    await work(await mkdtemp(join(parent, 'try-')));
  } finally {
    await clear();
  }
}

async function provide(artifact: Artifact, scratchFolder: string, context: TaskContext): Promise<void> {
  const { task, folders, taskFolders, machine, unwanted: signal } = context;
  const { artifacts: policy, clock } = machine;
  const variables = context.variables();
  const filledIn = (text: string): string => interpolate(text, variables);
  const owner = artifact.Chown ? ownerFor(task) : undefined;
  const { fetchArtifact } = await import('../artifacts/fetch.ts');
  const fetched = await fetchArtifact(
    {
      ...artifact,
      GetterSource: filledIn(artifact.GetterSource),
      GetterOptions: mapValues(artifact.GetterOptions ?? {}, filledIn),
      GetterHeaders: mapValues(artifact.GetterHeaders ?? {}, filledIn),
    },
    { scratchFolder, policy, clock, signal },
  );
  signal.throwIfAborted();
  await deliver(fetched, { destination: hostPathOf(artifact.RelativeDest, context), folders, taskFolders, owner });
}

/** The source is shown as written, since a variable in it may hold a secret. */
function failureOf({ GetterSource }: Artifact, error: unknown): StartFailure {
  const message = `failed to download artifact "${GetterSource}": ${messageOf(error)}`;
  return new StartFailure('download', printable(withoutSecrets(message)), { mayPass: !(error instanceof UserError) });
}
