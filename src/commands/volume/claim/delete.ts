import { Args } from '@oclif/core';
import { ApiCommand } from '../../../cli/api-command.ts';
import { yesFlag } from '../../../cli/flags/common-inputs.ts';
import { confirm } from '../../../cli/prompt.ts';
import { route } from '../../../client/api/api.ts';
import { resolveVolumeClaim } from '../../../client/lookup/resolve.ts';
import { printable } from '../../../render/text/layout.ts';

export default class VolumeClaimDelete extends ApiCommand<typeof VolumeClaimDelete> {
  static override summary = 'Let a group take another volume than the one that it sticks to';
  static override examples = ['<%= config.bin %> volume claim delete e90302fb'];
  static override args = { claim: Args.string({ required: true, description: 'Its id, or the start of that' }) };
  static override flags = { yes: yesFlag };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { ID, Namespace, JobID, VolumeName } = await resolveVolumeClaim(this.api, args.claim);
    await confirm(
      printable(
        `Let job "${JobID}" of ${this.api.endpoint.name} go on without the data in its volume "${VolumeName}"?`,
      ),
      flags,
    );
    await this.api.delete(route`/v1/volumes/claim/${ID}`, { namespace: Namespace });
    this.print(`Successfully deleted volume claim "${ID}"!`);
  }
}
