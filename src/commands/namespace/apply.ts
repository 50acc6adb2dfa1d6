import { statSync } from 'node:fs';
import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { readSourceFile, STANDARD_INPUT } from '../../cli/files/source-file.ts';
import { applyNamespace, namespaceOrPlain } from '../../client/namespaces.ts';
import type { NamespaceSpec } from '../../model/access/namespace.ts';

export default class NamespaceApply extends ApiCommand<typeof NamespaceApply> {
  static override summary = 'Make or change a namespace, by name or from a file';
  static override description =
    'A file replaces all that the namespace says. With a name, only what the flags give changes.';
  static override examples = [
    '<%= config.bin %> namespace apply -description "Before release" staging',
    '<%= config.bin %> namespace apply staging.hcl',
  ];
  static override args = {
    input: Args.string({ required: true, description: 'A name, a file, or - for standard input' }),
  };
  static override flags = {
    description: Flags.string({ summary: 'What it is for' }),
    quota: Flags.string({ summary: 'The quota to attach, on Nomad Enterprise' }),
    json: Flags.boolean({ summary: "The file is in the API's JSON" }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const base = flags.json || isPath(args.input) ? await this.#read() : await namespaceOrPlain(this.api, args.input);
    const { description: Description = base.Description, quota: Quota = base.Quota } = flags;
    await applyNamespace(this.api, { ...base, Description, Quota });
    this.print(`Successfully applied namespace "${base.Name}"!`);
  }

  async #read(): Promise<NamespaceSpec> {
    const { args, flags } = this.input;
    const file = await readSourceFile(args.input, 'namespace file');
    const { namespaceFromHcl, namespaceFromJson } = await import('../../cli/files/namespace-file.ts');
    return flags.json ? namespaceFromJson(file) : namespaceFromHcl(file);
  }
}

/** No name has a dot or a slash, so such a word is a file even if it is missing. A folder is not one. */
const isPath = (word: string): boolean =>
  word === STANDARD_INPUT || /[./]/.test(word) || statSync(word, { throwIfNoEntry: false })?.isFile() === true;
