import type { ClientHttp2Session, IncomingHttpHeaders } from 'node:http2';
import { unescape as percentDecoded } from 'node:querystring';
import { hostAndPort } from '../../base/address.ts';
import { systemCodeOf } from '../../base/errors.ts';
import { callStatusName, healthRequest, servingStatusIn } from './grpc-health.ts';
import { type Finding, LONGEST_OUTPUT_BYTES, type Probe, tlsOptionsOf, USER_AGENT } from './probe.ts';

const REQUEST_HEADERS = {
  ':method': 'POST',
  ':path': '/grpc.health.v1.Health/Check',
  'content-type': 'application/grpc',
  te: 'trailers',
  'user-agent': USER_AGENT,
};

/** What the health protocol means by these. */
const MEANINGS: Readonly<Record<string, string>> = {
  NOT_FOUND: 'the server reports on no such grpc_service',
  UNIMPLEMENTED: 'the server does not offer grpc.health.v1.Health',
};

interface Answer {
  /** With the trailers. A call that fails at once has its status among the headers. */
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export const probeGrpc: Probe = async (target, signal) => {
  const { connect } = await import('node:http2');
  const { check } = target;
  signal.throwIfAborted();
  const session = connect(`${check.GRPCUseTLS ? 'https' : 'http'}://${hostAndPort(target)}`, tlsOptionsOf(check));
  try {
    return findingOf(await call(session, healthRequest(check.GRPCService), signal));
  } catch (error) {
    throw explained(error);
  } finally {
    session.destroy();
  }
};

const call = (session: ClientHttp2Session, request: Buffer, signal: AbortSignal): Promise<Answer> =>
  new Promise((resolve, reject) => {
    const headers: IncomingHttpHeaders = {};
    let body = Buffer.alloc(0);
    signal.addEventListener('abort', () => reject(signal.reason));
    session
      .on('error', reject)
      .request(REQUEST_HEADERS)
      .on('response', (first) => Object.assign(headers, first))
      .on('trailers', (last) => Object.assign(headers, last))
      .on('data', (chunk: Buffer) => {
        body = Buffer.concat([body, chunk]);
        if (body.length > LONGEST_OUTPUT_BYTES) resolve({ headers, body });
      })
      .on('error', (error) => reject(error.cause ?? error))
      .on('close', () => {
        if (headers[':status']) resolve({ headers, body });
        else reject(Object.assign(new Error('no answer'), { code: 'ECONNRESET' }));
      })
      .end(request);
  });

function findingOf({ headers, body }: Answer): Finding {
  const { ':status': httpStatus, 'grpc-status': code, 'grpc-message': message } = headers;
  if (code === undefined) throw new Error(`the answer has HTTP status ${httpStatus} and no gRPC status`);
  const name = callStatusName(String(code));
  if (name !== 'OK') {
    const detail = message ? `: ${percentDecoded(String(message))}` : '';
    throw new Error(`gRPC status ${name}${MEANINGS[name] ? ` (${MEANINGS[name]})` : ''}${detail}`);
  }
  const status = servingStatusIn(body);
  if (status !== 'SERVING') throw new Error(`the server reports ${status}`);
  return { status: 'passing', output: 'nomad: grpc ok' };
}

function explained(error: unknown): unknown {
  const code = systemCodeOf(error);
  if (code === 'ERR_HTTP2_ERROR') return new Error('the server does not speak HTTP/2, which gRPC needs');
  if (code === 'ERR_SSL_WRONG_VERSION_NUMBER')
    return new Error('the server does not speak TLS, but grpc_use_tls is set');
  return error;
}
