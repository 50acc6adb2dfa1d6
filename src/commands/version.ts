import { NOMAD_VERSION, VERSION } from '../base/version.ts';
import { BaseCommand } from '../cli/base-command.ts';

export default class Version extends BaseCommand<typeof Version> {
  static override summary = 'Show the version of nomadish, and that of the Nomad API which it speaks';
  static override examples = ['<%= config.bin %> version'];

  async run(): Promise<void> {
    this.print(`nomadish v${VERSION} (Nomad API ${NOMAD_VERSION})`);
  }
}
