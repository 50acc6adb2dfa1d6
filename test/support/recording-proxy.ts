import { createServer, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import type { Api } from '../../src/client/api/api.ts';
import { listening } from './ports.ts';

/** A plain HTTP proxy in front of the cluster, until the test ends. With `login`, it asks for basic authentication. */
export async function recordingProxy(cluster: { api: Api }, login?: string) {
  const { options } = cluster.api.endpoint;
  const send = options.protocol === 'https:' ? secureRequest : plainRequest;
  /** Each as `GET /v1/jobs?...`. */
  const requests: string[] = [];
  const server = createServer((incoming, outgoing) => {
    const { authorization, host: _, ...headers } = incoming.headers;
    if (login && authorization !== `Basic ${btoa(login)}`) return outgoing.writeHead(401).end();
    requests.push(`${incoming.method} ${incoming.url}`);
    const upstream = send({ ...options, method: incoming.method, path: incoming.url, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(upstream.on('error', () => outgoing.destroy()));
    outgoing.on('close', () => upstream.destroy());
  });
  return { address: (await listening(server)).url, requests };
}
