import { randomUUID } from 'node:crypto';
import { UserError } from '../base/errors.ts';
import { formatDiagnostic } from '../hcl/diagnostic.ts';
import type { Host } from '../hcl/document.ts';
import { canonicalJob } from '../jobspec/canonical.ts';
import { readJobFile } from '../jobspec/from-hcl.ts';
import { bool, text } from '../jobspec/kinds.ts';
import type { WrittenGroup, WrittenJob } from '../jobspec/types.ts';
import type { JsonFields } from './json-fields.ts';

/** The caller may be anywhere, so the agent's files are not theirs to read. Nor is its environment, which is not passed. */
const WITHOUT_FILES: Host = { uuid: randomUUID };

/** Answers `/v1/jobs/parse`. It holds the whole HCL reader, so it is loaded only when called. */
export function parseJob(body: JsonFields): object {
  const [source, variables] = [body.read('JobHCL', text), body.read('Variables', text)];
  if (source === '') throw new UserError('Job spec is empty', { code: 'invalid' });
  const varFile = { name: /^\s*\{/.test(variables) ? 'variables.json' : 'variables.hcl', text: variables };
  const { job, diagnostics } = readJobFile(
    { name: 'input.hcl', text: source },
    { varFiles: [varFile], strict: false, host: WITHOUT_FILES },
  );
  if (job) return asParsed(body.read('Canonicalize', bool) ? canonicalJob(job) : job);
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  throw new UserError(`Failed to parse job: ${errors.map(formatDiagnostic).join('\n')}`, { code: 'invalid' });
}

/** Without the two fields that Nomad leaves out when they are null. */
const asParsed = (job: WrittenJob): object => ({
  ...job,
  TaskGroups:
    job.TaskGroups?.map((group) => ({
      ...group,
      Services: servicesOf(group),
      Tasks:
        group.Tasks?.map((task) => ({
          ...task,
          Services: servicesOf(task),
          CSIPluginConfig: task.CSIPluginConfig ?? undefined,
        })) ?? null,
    })) ?? null,
});

const servicesOf = ({ Services }: Pick<WrittenGroup, 'Services'>): object[] | null =>
  Services?.map((service) => ({ ...service, Namespace: service.Namespace ?? undefined })) ?? null;
