import { type Command, Flags } from '@oclif/core';
import { Api } from '../client/api.ts';
import { localEndpoint, remoteEndpoint } from '../client/endpoint.ts';
import { currentHome } from '../client/home.ts';
import { assertNotLeavingRehearsal } from '../client/rehearsal.ts';
import { type Suggest, suggestWith } from '../render/shell.ts';
import { BaseCommand } from './base-command.ts';
import { targetFlags } from './target-flags.ts';
import { type TlsFlags, tlsChoices, tlsFlags } from './tls-flags.ts';

const general = { helpGroup: 'GENERAL' };

/** A command that talks to a cluster: the one at NOMAD_ADDR, or else the local one, which it starts if need be. */
export abstract class ApiCommand<Self extends typeof Command> extends BaseCommand<Self> {
  static override baseFlags = {
    ...BaseCommand.baseFlags,
    address: Flags.string({
      ...general,
      env: 'NOMAD_ADDR',
      summary: 'The cluster to talk to (default: the local one)',
    }),
    token: Flags.string({ ...general, env: 'NOMAD_TOKEN', summary: 'The ACL token to act as' }),
    namespace: Flags.string({ ...general, env: 'NOMAD_NAMESPACE', summary: 'The namespace, or * for all' }),
    region: Flags.string({ ...general, env: 'NOMAD_REGION', summary: 'The region' }),
    ...tlsFlags,
  };

  /** Whether the command starts the local cluster even after `cluster down`. */
  protected readonly wakesCluster: boolean = false;
  /** Whether the command may be aimed at a real cluster while NOMADISH_HOME names a rehearsal. */
  protected readonly mayLeaveRehearsal: boolean = false;
  #api: Api | undefined;

  protected override get worksOnHome(): boolean {
    return !(this.input.flags as { readonly address?: string }).address;
  }

  /** Connects, and starts anything, only at the first request. */
  protected get api(): Api {
    const { address, token, namespace, region } = this.input.flags as Partial<Record<string, string>>;
    if (address && !this.#api && !this.mayLeaveRehearsal) assertNotLeavingRehearsal(address);
    this.#api ??= new Api(
      address
        ? remoteEndpoint(address, token, tlsChoices(this.input.flags as TlsFlags))
        : localEndpoint(currentHome(), { evenIfDown: this.wakesCluster, token, announce: (text) => this.note(text) }),
      { namespace, region },
    );
    return this.#api;
  }

  /** Writes a command for the person to run next, aimed where this one was. It never shows the token. */
  protected get suggest(): Suggest {
    return suggestWith(targetFlags(this.input.flags as Partial<Record<string, string>>));
  }

  /** As `suggest`, aimed at the namespace of a record that was found with `*`, or that a file named. */
  protected suggestFor({ Namespace }: { readonly Namespace: string | null }): Suggest {
    const flags = this.input.flags as Partial<Record<string, string>>;
    return suggestWith(targetFlags({ ...flags, namespace: Namespace || flags.namespace }));
  }
}
