// The words for a request that failed.

import { isObject } from '../../base/collections.ts';
import { type ErrorCode, messageOf, systemCodeOf, UserError } from '../../base/errors.ts';
import { explainTls } from '../../system/tls-client.ts';
import { clusterCommand, type Endpoint } from './endpoint.ts';
import { hint } from './hint.ts';
import { isWrite, type Request, type Scope } from './request.ts';
import type { Refusal, Setback } from './setbacks.ts';
import { TLS_FLAGS, TLS_VARIABLES } from './tls.ts';
import { Silence } from './transport.ts';

const CODES: Readonly<Record<number, ErrorCode>> = {
  400: 'invalid',
  403: 'forbidden',
  404: 'not-found',
  409: 'conflict',
  413: 'too-large',
  501: 'unsupported',
  503: 'unavailable',
};

const LOGIN_ADVICE = "A proxy may want a login. Set NOMAD_HTTP_AUTH, or a context's -http-auth, to USER:PASSWORD.";

export function refused({ name }: Endpoint, { status, said }: Refusal, next?: string): UserError {
  if (status === 401 && (!said || said.startsWith('<') || /^(401 )?unauthorized$/i.test(said)))
    return new UserError(`${name} answered with status 401.`, { code: 'failed', next: LOGIN_ADVICE });
  return new UserError(said || `${name} answered with status ${status}.`, { code: CODES[status] ?? 'failed', next });
}

/** A setback that was not waited out, or not to its end. */
export function setBack(endpoint: Endpoint, request: Request, refusal: Refusal, setback: Setback): UserError {
  const said = refusal.said.startsWith('<') ? '' : refusal.said;
  const later = refusal.retryAfter ? `It asks for a pause (Retry-After: ${refusal.retryAfter}).` : 'Try again later.';
  const afterWrite = setback.didNothing ? `Nothing was changed. ${later}` : doubtAbout(endpoint, request);
  return new UserError(`The request failed, since ${endpoint.name} ${setback.trouble}.`, {
    code: 'unavailable',
    why: said || undefined,
    next: isWrite(request) ? afterWrite : later,
  });
}

export interface Circumstances {
  /** Whether any request has had an answer. */
  readonly wasReached: boolean;
  readonly mayHaveArrived: boolean;
}

export function unanswered(endpoint: Endpoint, request: Request, cause: unknown, known: Circumstances): UserError {
  const { name, options, context } = endpoint;
  const tls = known.wasReached ? undefined : explainTls(cause, options, context ? TLS_FLAGS : TLS_VARIABLES);
  const isInDoubt = known.mayHaveArrived && isWrite(request);
  const headline = known.wasReached ? `Lost the connection to ${name}.` : `Cannot reach ${name}.`;
  const advice = tls?.next ?? (isInDoubt ? undefined : connectionAdvice(endpoint));
  return new UserError(cause instanceof Silence ? `No answer from ${name}.` : headline, {
    code: 'unavailable',
    why: tls?.why ?? (messageOf(cause) || systemCodeOf(cause)),
    next: [isInDoubt && doubtAbout(endpoint, request), advice].filter(Boolean).join('\n'),
    cause,
  });
}

export function connectionAdvice(endpoint: Endpoint): string {
  if (endpoint.isLocal) return `See how it is with: ${clusterCommand(endpoint, 'status')}`;
  if (endpoint.typed?.address) return 'Check -address, or leave it out to use the usual cluster.';
  return endpoint.context
    ? `See its settings with: nomadish context show ${endpoint.context}`
    : 'Check NOMAD_ADDR, or unset it to use the local cluster.';
}

/** The command that shows what a write to a path did. The path's id is its argument. */
const CHECKS: readonly (readonly [path: RegExp, command: string])[] = [
  [/^jobs$|^job\/([^/]+)/, 'job status'],
  [/^(?:client\/)?allocation\/([^/]+)/, 'alloc status'],
  [/^deployment\/[^/]+\/([^/]+)/, 'deployment status'],
  [/^node\/pool/, 'node pool list'],
  [/^node\/([^/]+)|^nomadish\/node|^client\/metadata/, 'node status'],
  [/^var\/(.+)/, 'var get'],
  [/^namespace/, 'namespace list'],
  [/^volume/, 'volume status'],
  [/^service\/([^/]+)/, 'service info'],
  [/^acl\/policy\/([^/]+)/, 'acl policy info'],
  [/^acl\/role/, 'acl role list'],
  [/^acl\/token/, 'acl token list'],
  [/^operator\/scheduler/, 'operator scheduler get-config'],
];

function doubtAbout(endpoint: Endpoint, { path, query = {}, body }: Request): string {
  const doubt = 'The change may have happened, so it was not sent again.';
  const route = path.replace('/v1/', '');
  const [pattern, command] = CHECKS.find(([each]) => each.test(route)) ?? [];
  if (!pattern || !command) return doubt;
  const submitted = isObject(body) && isObject(body.Job) ? String(body.Job.ID ?? '') : '';
  const id = decodeURIComponent(pattern.exec(route)?.[1] ?? '') || submitted;
  const { namespace, region } = query as Scope;
  return `${doubt} Check with: ${hint({ endpoint, scope: { namespace, region } }, command, ...(id ? [id] : []))}`;
}
