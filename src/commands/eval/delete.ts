import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { plural, printable } from '../../base/words.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { yesFlag } from '../../cli/flags/common-inputs.ts';
import { confirm } from '../../cli/prompt.ts';
import { resolveEvaluation } from '../../client/lookup/resolve.ts';
import { ALL_NAMESPACES } from '../../model/record.ts';

export default class EvalDelete extends ApiCommand<typeof EvalDelete> {
  static override summary = 'Delete evaluations, to clear a backlog while the scheduler is paused';
  static override description = 'Pause it with "operator scheduler set-config -pause-eval-broker=true".';
  static override examples = [
    '<%= config.bin %> eval delete 8ba85cef',
    `<%= config.bin %> eval delete -filter 'Status == "pending"'`,
  ];
  static override args = { evaluation: Args.string({ description: "An evaluation's id, or the start of it" }) };
  static override flags = {
    filter: Flags.string({ summary: 'Delete all that match, in every namespace', helpValue: 'EXPRESSION' }),
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const body = await this.#choose();
    const { value } = await this.api.call<{ Count: number }>('/v1/evaluations', { method: 'DELETE', body });
    // Nomad counts only what a filter deleted.
    this.print(`Deleted ${plural('EvalIDs' in body ? 1 : value.Count, 'evaluation')}`);
  }

  async #choose(): Promise<{ EvalIDs: string[] } | { Filter: string }> {
    const { args, flags } = this.input;
    const { filter } = flags;
    if (args.evaluation && filter === undefined)
      return { EvalIDs: [(await resolveEvaluation(this.api, args.evaluation)).ID] };
    if (args.evaluation !== undefined || !filter)
      throw new UserError('Name one evaluation, or else give -filter.', { code: 'invalid' });
    const query = { filter, namespace: ALL_NAMESPACES };
    const { Count } = await this.api.get<{ Count: number }>('/v1/evaluations/count', query);
    const question = `Delete ${plural(Count, 'evaluation')}, of all namespaces, on ${this.api.endpoint.name}?`;
    await confirm(printable(question), flags);
    return { Filter: filter };
  }
}
