import { type Command, Flags } from '@oclif/core';
import { Api } from '../client/api/api.ts';
import type { Endpoint } from '../client/api/endpoint.ts';
import { LONGEST_WAIT_MS } from '../client/api/setbacks.ts';
import { assertNotLeavingRehearsal } from '../client/contexts/rehearsal.ts';
import { chooseTarget, TARGET_VARIABLES, type Target, targetEndpoint } from '../client/contexts/target.ts';
import { type Suggest, suggestWith } from '../render/text/shell.ts';
import { BaseCommand } from './base-command.ts';
import { isTargetFlag, targetFlags, typedTarget } from './flags/target-flags.ts';
import { tlsFlags } from './flags/tls-flags.ts';

const general = { helpGroup: 'GENERAL' };

/** A command that talks to a cluster: that of NOMAD_ADDR or a context, or else the local one, which it starts if need be. */
export abstract class ApiCommand<Self extends typeof Command> extends BaseCommand<Self> {
  static override baseFlags = {
    ...BaseCommand.baseFlags,
    context: Flags.string({
      ...general,
      env: 'NOMADISH_CONTEXT',
      helpValue: 'NAME',
      summary: 'The cluster to talk to, by the name of its context',
    }),
    address: Flags.string({
      ...general,
      env: TARGET_VARIABLES.address,
      summary: 'The cluster to talk to (default: that of the current context)',
    }),
    token: Flags.string({ ...general, env: TARGET_VARIABLES.token, summary: 'The ACL token to act as' }),
    namespace: Flags.string({ ...general, env: TARGET_VARIABLES.namespace, summary: 'The namespace, or * for all' }),
    region: Flags.string({ ...general, env: TARGET_VARIABLES.region, summary: 'The region' }),
    ...tlsFlags,
  };

  /** Whether the command starts the local cluster even after `cluster down`. */
  protected readonly wakesCluster: boolean = false;
  /** Whether the command may be aimed at a real cluster while NOMADISH_HOME names a rehearsal. */
  protected readonly mayLeaveRehearsal: boolean = false;
  /** Whether the command may print the cluster's JSON even without -json. */
  protected readonly printsJson: boolean = false;
  #api: Api | undefined;

  /** How long a request waits for a cluster that is busy or has no leader. */
  protected get patience(): Endpoint['patience'] {
    return { totalMs: LONGEST_WAIT_MS, announce: (text) => this.note(text) };
  }

  protected override get worksOnHome(): boolean {
    return !(this.target.address || this.target.home);
  }

  /** From here on the flags say where the command goes, whether they, the environment or a context chose that. */
  protected override async init(): Promise<void> {
    await super.init();
    // A command may give one of the names a meaning of its own, which is then only ever typed.
    const isShared = (name: string): boolean => !(name in (this.ctor.flags ?? {}));
    const others = Object.entries(this.input.flags).filter(([name]) => !(isTargetFlag(name) && isShared(name)));
    const chosen = Object.entries(chooseTarget(typedTarget(this.target, this.argv))).filter(([name]) => isShared(name));
    this.input = { ...this.input, flags: Object.fromEntries([...others, ...chosen]) as typeof this.input.flags };
  }

  protected get target(): Target {
    return this.input.flags as Target;
  }

  /** Connects, and starts anything, only at the first request. */
  protected get api(): Api {
    this.#api ??= this.#connect();
    return this.#api;
  }

  #connect(): Api {
    const { namespace, region, ...cluster } = this.target;
    if (cluster.address && !this.mayLeaveRehearsal) assertNotLeavingRehearsal(cluster.address);
    const typed = typedTarget(this.target, this.argv);
    const endpoint: Endpoint = {
      ...targetEndpoint(cluster, { evenIfDown: this.wakesCluster, announce: (text) => this.note(text) }),
      flagsFor: (scope) => targetFlags({ ...cluster, ...scope }),
      typed: { address: 'address' in typed, token: 'token' in typed },
      patience: this.patience,
      keepsDigits: this.printsJson || this.wantsData,
    };
    return new Api(endpoint, { namespace, region });
  }

  /** Writes a command for the person to run next, aimed where this one was. It never shows the token. */
  protected get suggest(): Suggest {
    return suggestWith(targetFlags(this.target));
  }

  /** As `suggest`, aimed at the namespace of a record that was found with `*`, or that a file named. */
  protected suggestFor({ Namespace }: { readonly Namespace: string | null }): Suggest {
    return suggestWith(targetFlags({ ...this.target, namespace: Namespace || this.target.namespace }));
  }
}
