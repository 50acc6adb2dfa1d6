import { type Command, Flags } from '@oclif/core';
import type { Page, PageRequest } from '../client/api/pages.ts';
import { ApiCommand } from './api-command.ts';
import { outputFlags } from './flags/output-flags.ts';

export const listFlags = {
  filter: Flags.string({ summary: 'Show only what this expression matches', helpValue: 'EXPRESSION' }),
  'per-page': Flags.integer({ summary: 'Show at most this many', min: 0, helpValue: 'COUNT' }),
  'page-token': Flags.string({ summary: 'Start where an earlier page ended', helpValue: 'TOKEN' }),
  ...outputFlags,
};

interface ListFlags {
  readonly filter?: string;
  readonly 'per-page'?: number;
  readonly 'page-token'?: string;
  readonly quiet?: boolean;
}

/** A command that takes `listFlags`, and prints one page of a list. */
export abstract class ListCommand<Self extends typeof Command> extends ApiCommand<Self> {
  protected get pageRequest(): PageRequest {
    const flags = this.input.flags as ListFlags;
    return { filter: flags.filter, perPage: flags['per-page'], token: flags['page-token'] };
  }

  protected printPage<Row>({ rows, nextToken }: Page<Row>, format: (rows: readonly Row[]) => string): void {
    const { quiet } = this.input.flags as ListFlags;
    if (this.wantsData) this.printData(rows);
    const text = this.wantsData ? '' : format(rows);
    if (text) this.print(text);
    if (nextToken === undefined) return;
    const hint = `\nResults have been paginated. To get the next page run:\n\n${this.#continuedFrom(nextToken)}`;
    // What a program reads holds the rows alone.
    if (this.wantsData || quiet) this.note(hint);
    else this.print(hint);
  }

  #continuedFrom(token: string): string {
    const kept = this.argv
      .filter((word) => !/^--(page-token|token|context|address|namespace|region)=/.test(word))
      .flatMap((word) => /^-(-[^=]+)(?:=(.*))?$/s.exec(word)?.slice(1) ?? [word])
      .filter((word) => word !== undefined);
    return this.suggest(this.commandName, ['-page-token', token, ...kept]);
  }
}
