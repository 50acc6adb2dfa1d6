import { NOMAD_VERSION, VERSION } from '../base/version.ts';
import { BaseCommand } from '../cli/base-command.ts';
import { outputFlags } from '../cli/flags/output-flags.ts';

export default class Version extends BaseCommand<typeof Version> {
  static override summary = 'Show its version, and that of the Nomad API which it speaks';
  static override examples = ['<%= config.bin %> version', '<%= config.bin %> version -json'];
  static override flags = outputFlags;

  async run(): Promise<void> {
    this.show(
      { Version: VERSION, NomadVersion: NOMAD_VERSION },
      () => `nomadish v${VERSION} (Nomad API ${NOMAD_VERSION})`,
    );
  }
}
