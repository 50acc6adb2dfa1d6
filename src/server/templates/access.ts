// Which variables a task's templates may read. The task's own token never gains anything here.

import { createHash } from 'node:crypto';
import { ALL_RIGHTS, type Rights } from '../../acl/rights.ts';
import { quoteWord } from '../../base/words.ts';
import { ANONYMOUS } from '../../model/access/acl.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { Denied } from '../../template/source.ts';
import { type Caller, rightsOfTask } from '../acl/callers.ts';
import { withJob } from '../allocations/allocations.ts';
import type { Server } from '../server.ts';

/**
 * - `strict`, Nomad's rule with ACLs: what the task's token may read.
 * - `by-submitter`: also all of the job's namespace, if whoever submitted the job may do anything.
 * - `open`, Nomad's rule without ACLs: anything.
 */
export type TemplateAccess = 'strict' | 'by-submitter' | 'open';

/** What a job's `NomadTokenID` holds. It names a submitter whose rights are limited, and is empty for any other. */
export function submitterOf(caller: Caller): string {
  if (caller.rights.isManagement) return '';
  if (caller.kind === 'token') return caller.token.AccessorID;
  return caller.kind === 'workload' ? caller.allocationId : ANONYMOUS;
}

export function templateRights(server: Server, given: Allocation, taskName: string): Pick<Rights, 'onVariable'> {
  const { templateAccess = 'by-submitter' } = server.options;
  if (templateAccess === 'open') return ALL_RIGHTS;
  // An update in place may have moved it to a version that someone else submitted.
  const stored = server.state.allocations.get(given.ID);
  const allocation = stored ? withJob(server.state, stored) : given;
  const isTrusted = templateAccess === 'by-submitter' && allocation.Job.NomadTokenID === '';
  let ofTask: Rights | undefined;
  return {
    onVariable(namespace, path, capability) {
      if (isTrusted && namespace === allocation.Namespace) return true;
      ofTask ??= rightsOfTask(server, allocation, taskName);
      return ofTask.onVariable(namespace, path, capability);
    },
  };
}

/** Nothing else can name a variable, and a template's text must not become a wider rule or more of a command. */
const PLAIN_PLACE = /^[a-zA-Z0-9-]+@[\w~/-]*$/;

/** To `list` takes a prefix in place of a path. */
export function denialOf(
  { Namespace, Job }: Allocation,
  namespace: string,
  path: string,
  need: 'read' | 'list',
): Denied {
  const subject = `${need === 'read' ? 'variable' : 'the variables under'} ${JSON.stringify(path)}`;
  const where = namespace === Namespace ? '' : ` in namespace ${JSON.stringify(namespace)}`;
  const what = `permission to ${need} ${subject}${where}`;
  if (!PLAIN_PLACE.test(`${namespace}@${path}`)) return { denied: { what } };

  const jobId = Job.ParentID || Job.ID;
  const pattern = need === 'read' ? path : `${path}*`;
  const rules = `namespace "${namespace}" { variables { path "${pattern}" { capabilities = ["read", "list"] } } }`;
  // Policies share one set of names, and applying this one must not replace another.
  const mark = createHash('sha256')
    .update(JSON.stringify([Namespace, jobId, namespace, pattern]))
    .digest('hex');
  const name = `job-${jobId.replace(/[^a-zA-Z0-9]+/g, '-').slice(0, 64)}-${mark.slice(0, 8)}`;
  const apply = `nomadish acl policy apply -namespace=${Namespace} -job=${quoteWord(jobId)} ${name} -`;
  return { denied: { what, remedy: `echo '${rules}' | ${apply}` } };
}
