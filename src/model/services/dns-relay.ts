// What the agent and the DNS relay have in common.

export const DNS_PORT = 53;

/** The servers that a `resolv.conf` lists, in order. */
export const nameServersIn = (resolverText: string): string[] =>
  resolverText.match(/(?<=^[ \t]*nameserver[ \t]+)[^\s#;]+/gm) ?? [];

/** What the agent tells the relay, as JSON in its one argument. */
export interface RelayOrder {
  /** Where the agent answers, as the relay's container sees it. */
  readonly agentSocket: string;
  /** What the questions of a task on the host's network come from. */
  readonly hostAddress: string;
  /** The servers that an engine may derive from the host's. Any other is a setting of the engine's own. */
  readonly hostServers: readonly string[];
}

/** The relay's line of output, once it listens. */
export const RELAY_IS_READY = 'ready\n';
