// Which cluster a command is for, out of its flags, the environment and the contexts.

import { UserError } from '../../base/errors.ts';
import { parseBool } from '../../base/words.ts';
import { type Context, LOCAL_CONTEXT } from '../../model/cluster/context.ts';
import { type Endpoint, localEndpoint, type OnDemand, remoteEndpoint, socketEndpoint } from '../api/endpoint.ts';
import { currentHome } from '../local/home.ts';
import { contextNamed, readContexts } from './context-file.ts';

/** `context` is undefined if an address was given in place of one. */
export type Target = Context & { readonly context?: string };

export const TARGET_VARIABLES = {
  address: 'NOMAD_ADDR',
  token: 'NOMAD_TOKEN',
  namespace: 'NOMAD_NAMESPACE',
  region: 'NOMAD_REGION',
  'ca-cert': 'NOMAD_CACERT',
  'ca-path': 'NOMAD_CAPATH',
  'client-cert': 'NOMAD_CLIENT_CERT',
  'client-key': 'NOMAD_CLIENT_KEY',
  'tls-server-name': 'NOMAD_TLS_SERVER_NAME',
} as const satisfies Partial<Record<keyof Context, string>>;

export function settingsInEnvironment(): Context {
  const { env } = process;
  const set = Object.entries(TARGET_VARIABLES).flatMap(([name, variable]) =>
    env[variable] ? [[name, env[variable]]] : [],
  );
  return {
    ...Object.fromEntries(set),
    ...(env.NOMAD_HTTP_AUTH && { 'http-auth': env.NOMAD_HTTP_AUTH }),
    ...(parseBool(env.NOMAD_SKIP_VERIFY ?? '') && { 'tls-skip-verify': true }),
  };
}

/**
 * Flags come first, then the environment, then the current context. A context and the environment never lend each other
 * a token or a certificate, so that none goes to a cluster that it was not meant for.
 */
export function chooseTarget(typed: Target): Target {
  const environment = settingsInEnvironment();
  const context = chooseContext(typed, environment);
  if (context === undefined) return { ...environment, ...typed };
  if (context === LOCAL_CONTEXT) return { ...(!environment.address && environment), ...typed, context };
  const { namespace, region } = environment.address ? ({} as Context) : environment;
  const stored = contextNamed(readContexts(), context);
  return { ...stored, ...(namespace && { namespace }), ...(region && { region }), ...typed, context };
}

function chooseContext(typed: Target, environment: Context): string | undefined {
  if (typed.context === '') throw new UserError('-context needs a name.', { code: 'invalid' });
  if (typed.context && typed.address !== undefined) throw twoClusters('-context', '-address', 'Leave one out.');
  if (typed.context || typed.address) return typed.context;
  if (typed.address === '') return LOCAL_CONTEXT;
  const named = process.env.NOMADISH_CONTEXT;
  if (named && environment.address)
    throw twoClusters('NOMADISH_CONTEXT', 'NOMAD_ADDR', 'Unset one, or choose with -context or -address.');
  return environment.address ? undefined : named || readContexts().current;
}

const twoClusters = (one: string, other: string, next: string): UserError =>
  new UserError(`${one} and ${other} each name a cluster. Nothing was sent.`, { code: 'invalid', next });

/** Where a command without flags goes. Undefined if it would be refused. */
export function defaultTarget(): Target | undefined {
  try {
    return chooseTarget({});
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** A local cluster is started only if `onDemand` is given. */
export function targetEndpoint(target: Target, onDemand?: Pick<OnDemand, 'evenIfDown' | 'announce'>): Endpoint {
  const { address, home, token, context } = target;
  const endpoint = address
    ? remoteEndpoint(address, token, {
        httpAuth: target['http-auth'],
        caFile: target['ca-cert'],
        caFolder: target['ca-path'],
        certificateFile: target['client-cert'],
        keyFile: target['client-key'],
        serverName: target['tls-server-name'],
        skipsVerifying: target['tls-skip-verify'],
      })
    : onDemand
      ? localEndpoint(currentHome(home), { ...onDemand, token, otherHome: home })
      : socketEndpoint(currentHome(home), token);
  if (context === undefined || context === LOCAL_CONTEXT) return endpoint;
  return { ...endpoint, context, name: `${context} (${endpoint.address ?? home})` };
}
