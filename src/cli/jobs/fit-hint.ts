import { UserError } from '../../base/errors.ts';
import type { Api } from '../../client/api/api.ts';
import { ifAvailable } from '../../client/api/unless.ts';
import { isLocalCluster } from '../../client/local/local-address.ts';
import type { WrittenJob } from '../../jobspec/types.ts';
import type { Addition } from '../../model/scheduling/fit.ts';
import type { Suggest } from '../../render/text/shell.ts';
import { explainWords, type JobFileFlags } from './job-file.ts';

/** How the job was read, and where it was sent. */
type Source = JobFileFlags & { readonly file: string; readonly address?: string | undefined };

/** Suggests `cluster fit`, but only where it would get the job placed. The scheduler is loaded only to find that out. */
export interface FitHint {
  /** For a job that finds no place. */
  cure(): Promise<string | undefined>;
  /** For a request that the cluster refuses. */
  rethrow(error: unknown): Promise<never>;
}

/** Without these a job is refused, rather than left unplaced. */
const isName = ({ Kind }: Addition): boolean => ['region', 'namespace', 'node pool'].includes(Kind);

export function fitHint(api: Api, job: WrittenJob, source: Source, suggest: Suggest): FitHint {
  async function cure(isNeeded: (addition: Addition) => boolean = () => true): Promise<string | undefined> {
    if (!(await isLocalCluster(source.address))) return undefined;
    const { readFit } = await import('../../client/local/fit.ts');
    // A token may not read the site, and a hint must not hide the failure that it is for.
    const fit = await ifAvailable(readFit(api, [job]));
    if (!fit?.Additions.some(isNeeded) || fit.Jobs.some(({ Obstacles }) => Obstacles.length > 0)) return undefined;
    const words = explainWords(source.file, source);
    const command = suggest('cluster fit', words.slice(0, -1), ...words.slice(-1));
    return `Give the cluster what the job expects with: ${command}`;
  }

  async function rethrow(error: unknown): Promise<never> {
    if (!(error instanceof UserError) || error.code === 'unavailable') throw error;
    const next = await cure(isName);
    throw next ? new UserError(error.message, { ...error, next }) : error;
  }

  return { cure, rethrow };
}
