import { fstatSync } from 'node:fs';
import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { readBinaryFile, STANDARD_INPUT } from '../../cli/files/source-file.ts';
import { repeatable } from '../../cli/flags/common-inputs.ts';

export default class OperatorApi extends ApiCommand<typeof OperatorApi> {
  static override summary = 'Send any request to the HTTP API, and print the answer as it is';
  static override description =
    'What is piped in is the body. The address, token and certificates are those of any command.';
  static override examples = [
    "<%= config.bin %> operator api '/v1/jobs?prefix=web'",
    '<%= config.bin %> operator api -X PUT /v1/jobs < job.json',
  ];
  static override args = { route: Args.string({ required: true, description: 'A path, with any query' }) };
  static override flags = {
    method: Flags.option({
      char: 'X',
      options: ['GET', 'PUT', 'POST', 'DELETE'] as const,
      summary: 'The method (default: POST with a body, and else GET)',
    })(),
    header: Flags.string({
      char: 'H',
      ...repeatable,
      helpValue: '"NAME: VALUE"',
      summary: 'A further header',
    }),
    filter: Flags.string({ summary: 'Keep only what this expression matches', helpValue: 'EXPRESSION' }),
    verbose: Flags.boolean({ summary: "Show the request and the answer's headers on standard error" }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { pathname, search, searchParams } = parsePath(args.route);
    const headers = Object.fromEntries((flags.header ?? []).map(parseHeader));
    const body = flags.method === 'GET' ? undefined : await pipedBody();
    const method = flags.method ?? (body ? 'POST' : 'GET');
    // What the path says wins over the flags.
    const query = { filter: flags.filter, ...Object.fromEntries([...searchParams.keys()].map((name) => [name, ''])) };
    if (flags.verbose) this.note(`> ${method} ${pathname}${search}`);
    const answer = await this.api.raw(pathname, { method, headers, body, query, rawQuery: search.slice(1) });
    if (flags.verbose) for (const pair of Object.entries(answer.headers)) this.note(`< ${pair.join(': ')}`);
    const decoder = new TextDecoder();
    for await (const chunk of answer.body) {
      if (process.stdout.isTTY) this.printExactly(decoder.decode(chunk, { stream: true }));
      else if (!process.stdout.write(chunk)) await new Promise((resolve) => process.stdout.once('drain', resolve));
    }
  }
}

function parsePath(typed: string): URL {
  if (typed.startsWith('/')) return new URL(`http://cluster${typed}`);
  throw new UserError('The path must begin with a slash, as /v1/jobs does.', {
    code: 'invalid',
    next: 'Choose the cluster with -address or -context.',
  });
}

/** The word is not quoted back, since it may hold a token. */
function parseHeader(word: string): [string, string] {
  const [, name, value = ''] = /^([\w-]+): *([ -~]*)$/.exec(word) ?? [];
  if (name) return [name, value];
  throw new UserError('-H takes "NAME: VALUE", in printable ASCII.', { code: 'invalid' });
}

async function pipedBody(): Promise<Buffer | undefined> {
  if (fstatSync(0).isCharacterDevice()) return undefined;
  const bytes = await readBinaryFile(STANDARD_INPUT, 'body from');
  return bytes.length > 0 ? bytes : undefined;
}
