import { Args, Flags } from '@oclif/core';
import { readPolicy } from '../../../acl/read-policy.ts';
import { UserError } from '../../../base/errors.ts';
import { policyArg } from '../../../cli/acl-command.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { readSourceFile } from '../../../cli/files/source-file.ts';
import { route } from '../../../client/api/api.ts';
import { hasErrors } from '../../../hcl/diagnostic.ts';
import { formatDiagnostics } from '../../../render/jobs/diagnostics.ts';

export default class AclPolicyApply extends ApiCommand<typeof AclPolicyApply> {
  static override summary = 'Make or change a policy from a file of rules';
  static override description = 'The policy called "anonymous" applies to requests that have no token.';
  static override examples = [
    '<%= config.bin %> acl policy apply reader reader.hcl',
    '<%= config.bin %> acl policy apply -namespace default -job web web-secrets rules.hcl',
  ];
  static override args = {
    policy: policyArg,
    file: Args.string({ required: true, description: 'Rules in HCL or JSON, or - for standard input' }),
  };
  static override flags = {
    description: Flags.string({ summary: 'What it is for' }),
    // Never from NOMAD_NAMESPACE, which would grant the policy to every task there without anyone asking for that.
    namespace: Flags.string({ summary: 'Attach it to the tasks of this namespace' }),
    job: Flags.string({ summary: 'Only to those of this job', dependsOn: ['namespace'] }),
    group: Flags.string({ summary: 'Only to those of this group', dependsOn: ['job'] }),
    task: Flags.string({ summary: 'Only to this task', dependsOn: ['group'] }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { namespace: Namespace = '', job: JobID = '', group: Group = '', task: Task = '' } = flags;
    const file = await readSourceFile(args.file, 'policy file');
    const { diagnostics } = readPolicy(file);
    const JobACL = Namespace || JobID || Group || Task ? { Namespace, JobID, Group, Task } : null;
    try {
      await this.api.put(route`/v1/acl/policy/${args.policy}`, {
        Name: args.policy,
        Description: flags.description,
        Rules: file.text,
        JobACL,
      });
    } catch (cause) {
      if (!(cause instanceof UserError && cause.code === 'invalid' && hasErrors(diagnostics))) throw cause;
      throw new UserError(`${file.name} is not a valid policy.`, {
        code: 'invalid',
        why: formatDiagnostics(diagnostics),
        cause,
      });
    }
    // The cluster is the judge. Nomad takes some mistakes that we would refuse, and they are still worth knowing of.
    if (diagnostics.length > 0)
      this.note(formatDiagnostics(diagnostics.map((each) => ({ ...each, severity: 'warning' }))));
    this.print(`Successfully wrote "${args.policy}" ACL policy!`);
  }
}
