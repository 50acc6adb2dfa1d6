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

export const isContextName = (name: string): boolean => /^[a-zA-Z0-9][\w.-]{0,63}$/.test(name);

/** All that may be printed of one, in the case of all other JSON that commands print. */
export const shownContext = (name: string, context: Context, inUse: string | undefined) => ({
  Name: name,
  /** Commands without flags go there. */
  InUse: name === inUse,
  Address: context.address ?? '',
  Home: context.home ?? '',
  Namespace: context.namespace ?? '',
  Region: context.region ?? '',
  HasToken: Boolean(context.token),
  CACert: context['ca-cert'] ?? '',
  CAPath: context['ca-path'] ?? '',
  ClientCert: context['client-cert'] ?? '',
  ClientKey: context['client-key'] ?? '',
  TLSServerName: context['tls-server-name'] ?? '',
  TLSSkipVerify: Boolean(context['tls-skip-verify']),
});

export type ShownContext = Readonly<ReturnType<typeof shownContext>>;
