// A context is a name for a cluster and for how to talk to it.

/** Built in: the cluster of NOMADISH_HOME, or of the default home. */
export const LOCAL_CONTEXT = 'local';

/** Named as the flags that they stand in for. */
export const TEXT_SETTINGS = [
  'address',
  'home',
  'token',
  'http-auth',
  'namespace',
  'region',
  'ca-cert',
  'ca-path',
  'client-cert',
  'client-key',
  'tls-server-name',
] as const;

/** It has an `address` or a `home`, the folder of a local cluster. Only the built-in one has neither. */
export type Context = { readonly [Name in (typeof TEXT_SETTINGS)[number]]?: string } & {
  readonly 'tls-skip-verify'?: boolean;
};

export interface Contexts {
  readonly current: string;
  /** Without the built-in one. */
  readonly named: ReadonlyMap<string, Context>;
}

/** All that may be printed of one. */
export type ShownContext = Omit<Context, 'token' | 'http-auth'> & {
  readonly name: string;
  readonly 'has-token': boolean;
  /** Commands without flags go there. */
  readonly 'in-use': boolean;
};

export const isContextName = (name: string): boolean => /^[a-zA-Z0-9][\w.-]{0,63}$/.test(name);

export const shownContext = (
  name: string,
  { token, 'http-auth': _, ...settings }: Context,
  inUse: string | undefined,
): ShownContext => ({
  name,
  ...settings,
  'has-token': Boolean(token),
  'in-use': name === inUse,
});
