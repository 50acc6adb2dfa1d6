import { Flags } from '@oclif/core';
import { mapValues } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { ContextCommand, contextArg } from '../../cli/context-command.ts';
import { readSourceFile, STANDARD_INPUT } from '../../cli/files/source-file.ts';
import { typedTarget } from '../../cli/flags/target-flags.ts';
import { tlsFlags } from '../../cli/flags/tls-flags.ts';
import { saveContext } from '../../client/contexts/contexts.ts';
import { settingsInEnvironment } from '../../client/contexts/target.ts';

export default class ContextAdd extends ContextCommand<typeof ContextAdd> {
  static override summary = 'Give a cluster a name, and keep how to talk to it';
  static override description = 'It asks the cluster nothing, and does not switch to it.';
  static override examples = [
    '<%= config.bin %> context add -address https://nomad.example.com:4646 -ca-cert ca.pem -token - prod < token.txt',
    '<%= config.bin %> context add -from-env staging',
    '<%= config.bin %> context add -home ./rehearsal drill',
    '<%= config.bin %> context add -update -namespace web prod',
  ];
  static override args = { name: contextArg };
  static override flags = {
    address: Flags.string({ summary: "The cluster's address", exclusive: ['home'] }),
    home: Flags.string({ summary: 'The folder of a local cluster, such as a rehearsal', helpValue: 'FOLDER' }),
    token: Flags.string({
      summary: "The ACL token. With -, it is read from standard input, and stays out of the shell's history",
    }),
    'http-auth': Flags.string({ summary: 'What a proxy in front of the cluster asks for', helpValue: 'USER:PASSWORD' }),
    namespace: Flags.string({ summary: 'The namespace, or * for all' }),
    region: Flags.string({ summary: 'The region' }),
    'from-env': Flags.boolean({
      summary: 'Take NOMAD_ADDR, NOMAD_TOKEN and the other NOMAD_ variables',
      exclusive: ['address', 'home'],
    }),
    update: Flags.boolean({ summary: 'Change the given settings of a context that exists. An empty one is removed' }),
    ...(mapValues(tlsFlags, (flag) => ({ ...flag, env: undefined })) as typeof tlsFlags),
    'tls-skip-verify': Flags.boolean({ helpGroup: 'TLS', allowNo: true, summary: 'Trust any certificate' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    if (flags['from-env'] && !process.env.NOMAD_ADDR)
      throw new UserError('-from-env needs NOMAD_ADDR to be set.', { code: 'invalid' });
    const given = {
      ...(flags['from-env'] && settingsInEnvironment()),
      ...typedTarget(flags, this.argv),
      ...(flags['http-auth'] !== undefined && { 'http-auth': flags['http-auth'] }),
      ...(flags.home !== undefined && { home: flags.home }),
      ...(flags.token === STANDARD_INPUT && { token: await readToken() }),
    };
    await saveContext(args.name, given, { isUpdate: Boolean(flags.update) });
    if (flags.update) this.print(`Updated context "${args.name}".`);
    else this.print(`Added context "${args.name}". Switch to it with: nomadish context use ${args.name}`);
  }
}

async function readToken(): Promise<string> {
  const token = (await readSourceFile(STANDARD_INPUT, 'token')).text.trim();
  if (!token) throw new UserError('There is no token on standard input.', { code: 'invalid' });
  return token;
}
