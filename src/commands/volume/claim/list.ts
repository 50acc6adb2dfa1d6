import { Flags } from '@oclif/core';
import { ApiCommand } from '../../../cli/api-command.ts';
import { verboseFlag } from '../../../cli/flags/common-inputs.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { listVolumeClaims } from '../../../client/volumes/volumes.ts';
import { formatVolumeClaims } from '../../../render/volumes/volumes.ts';

export default class VolumeClaimList extends ApiCommand<typeof VolumeClaimList> {
  static override summary = 'List the volumes that groups stick to';
  static override examples = ['<%= config.bin %> volume claim list -job db'];
  static override flags = {
    job: Flags.string({ summary: "Only this job's" }),
    group: Flags.string({ summary: "Only this group's" }),
    'volume-name': Flags.string({ summary: 'Only those on volumes of this name', helpValue: 'NAME' }),
    verbose: verboseFlag,
    ...outputFlags,
  };

  async run(): Promise<void> {
    const { flags } = this.input;
    const query = { job_id: flags.job, task_group: flags.group, volume_name: flags['volume-name'] };
    const claims = await listVolumeClaims(this.api, query);
    this.show(claims, () => formatVolumeClaims(claims, flags));
  }
}
