import { createServer, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { listening } from '../../support/ports.ts';
import type { NomadCluster } from './nomad-cluster.ts';

/** A plain HTTP proxy in front of the cluster, until the test ends. With `login`, it asks for basic authentication. */
export async function recordingProxy(nomad: NomadCluster, login?: string) {
  const { options } = nomad.api.endpoint;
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
