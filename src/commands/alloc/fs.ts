import { pipeline } from 'node:stream/promises';
import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { allocationArg, anyOfJobFlags, chooseAllocation } from '../../cli/flags/choose-allocation.ts';
import { outputFlagsWith } from '../../cli/flags/output-flags.ts';
import { tailFlags, tailOf } from '../../cli/flags/tail-flags.ts';
import { listFiles, readFile, statFile } from '../../client/allocations/files.ts';
import { formatFiles } from '../../render/allocations/files.ts';
import { printable } from '../../render/text/layout.ts';

export default class AllocFs extends ApiCommand<typeof AllocFs> {
  static override summary = 'List a folder of an allocation, or print one of its files';
  static override description = "A task's secrets and private folders cannot be read.";
  static override examples = [
    '<%= config.bin %> alloc fs web',
    "<%= config.bin %> alloc fs 'web.app[1]' server/local/app.conf",
    '<%= config.bin %> alloc fs -f -tail -job web alloc/data/access.log',
  ];
  static override args = {
    allocation: allocationArg,
    path: Args.string({ default: '/', description: "From the allocation's folder" }),
  };
  static override flags = {
    stat: Flags.boolean({ summary: 'Describe the file or folder itself' }),
    follow: Flags.boolean({ char: 'f', summary: 'Keep printing what is added to the file' }),
    ...outputFlagsWith({ summary: 'List the folder, or describe the file, as JSON', exclusive: ['follow'] }),
    ...tailFlags,
    ...anyOfJobFlags,
    'exact-sizes': Flags.boolean({ char: 'H', summary: 'Show sizes in bytes' }),
    verbose: Flags.boolean({ summary: 'Say on standard error which allocation is read' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const allocation = await chooseAllocation(this.api, args.allocation, flags);
    if (flags.verbose) this.note(`Reading allocation ${allocation.ID}`);
    const place = { allocation, path: args.path || '/' };
    const file = await statFile(this.api, place);
    if (this.wantsData) return this.printData(file.IsDir && !flags.stat ? await listFiles(this.api, place) : file);
    if (flags.stat || file.IsDir) {
      const files = flags.stat ? [file] : await listFiles(this.api, place);
      return this.print(formatFiles(files, { sizesInBytes: flags['exact-sizes'], withContentType: flags.stat }));
    }
    const onEvent = (event: string): void => this.note(printable(`${args.path}: ${event}`));
    const bytes = readFile(this.api, place, { follow: flags.follow, tail: tailOf(flags), onEvent });
    await pipeline(bytes, process.stdout, { end: false });
  }
}
