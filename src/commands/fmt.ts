import { readFile } from 'node:fs/promises';
import { Args, Flags } from '@oclif/core';
import { UserError } from '../base/errors.ts';
import { BaseCommand } from '../cli/base-command.ts';
import { reportFailure } from '../cli/failure.ts';
import { formattedText, hclFilesAt, replaceFile } from '../cli/files/format-files.ts';
import { readSourceFile, STANDARD_INPUT } from '../cli/files/source-file.ts';

export default class Fmt extends BaseCommand<typeof Fmt> {
  static override summary = 'Lay out job files and other HCL files in the standard way';
  static override description =
    'Formats the .hcl and .nomad files given, or those of the current folder. A file that does not parse is left as it is.';
  static override examples = ['<%= config.bin %> fmt web.nomad.hcl', '<%= config.bin %> fmt -check -recursive jobs'];
  static override strict = false;
  static override args = {
    path: Args.string({
      description: 'Files or folders, or - for standard input to standard output',
      ignoreStdin: true,
    }),
  };
  static override flags = {
    check: Flags.boolean({ summary: 'Change nothing, and exit with 1 if a file is not formatted' }),
    list: Flags.boolean({
      summary: 'Name the files that were not formatted (the default)',
      default: true,
      allowNo: true,
    }),
    recursive: Flags.boolean({ summary: 'Include the folders inside a folder' }),
    write: Flags.boolean({
      summary: 'Save the files (the default); with -list=false too, print them',
      default: true,
      allowNo: true,
    }),
  };

  async run(): Promise<void> {
    const { words, flags } = this.input;
    for (const word of words.length > 0 ? words : ['.']) {
      await this.#carryingOn(async () => {
        if (word === STANDARD_INPUT) return this.#formatInput();
        for (const path of await hclFilesAt(word, flags.recursive)) await this.#carryingOn(() => this.#format(path));
      });
    }
  }

  async #formatInput(): Promise<void> {
    const source = await readSourceFile(STANDARD_INPUT, 'file');
    const text = formattedText(source);
    process.stdout.write(text);
    if (this.input.flags.check && text !== source.text) process.exitCode = 1;
  }

  async #format(path: string): Promise<void> {
    const { check, list, write } = this.input.flags;
    const text = formattedText(await readSourceFile(path, 'file'));
    const saves = write && !check;
    if (!saves && !list) process.stdout.write(text);
    if ((await readFile(path)).equals(Buffer.from(text))) return;
    if (saves) await replaceFile(path, text);
    if (list) this.print(path);
    if (check) process.exitCode = 1;
  }

  /** One bad file does not keep the others from being formatted. */
  async #carryingOn(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      reportFailure(error, this.failureExitCode);
    }
  }
}
