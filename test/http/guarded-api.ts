import { onTestFinished } from 'vitest';
import { listenOnPort } from '../../src/agent/listeners/listeners.ts';
import { networkGate } from '../../src/http/gate.ts';
import { apiHandler } from '../../src/http/handler.ts';
import { allRoutes } from '../../src/http/routes.ts';
import { ownerToken } from '../../src/server/acl/tokens.ts';
import { serverRig } from '../support/server-rig.ts';

const done = async () => {};

export const routes = allRoutes(
  { name: 'test', datacenter: 'dc1', address: () => ({ host: '127.0.0.1', port: 4646 }) },
  {},
  { collectAll: done, collectOne: done },
  { make: async (id) => `/volumes/${id}`, remove: done, verify: done },
);

export const inNamespace = (name: string, policy: string) => `namespace "${name}" { policy = "${policy}" }\n`;

/** The rig behind the real routes. `options` replace the server's own. */
export async function guardedApi(options = {}, gate = networkGate([])) {
  const rig = await serverRig();
  Object.assign(rig.server.options, options);
  const handle = apiHandler(rig.server, routes)(gate);
  const arrivals = [];
  const { port, close } = await listenOnPort('127.0.0.1', [0], (incoming, response) => {
    handle(incoming, response);
    arrivals.shift()?.();
  });
  onTestFinished(close);
  const address = `http://127.0.0.1:${port}`;

  /** A client with that secret. A signature is like `GET jobs`. */
  const bearer = (secret: string) => {
    const open = (signature: string, body?) => {
      const [method, path] = signature.split(' ');
      const url = new URL(path, `${address}/v1/`);
      return fetch(url, { method, body: JSON.stringify(body), headers: { 'X-Nomad-Token': secret } });
    };
    const call = async (signature: string, body?) => {
      const response = await open(signature, body);
      return { status: response.status, text: await response.text() };
    };
    const json = async (signature: string, body?) => {
      const { status, text } = await call(signature, body);
      if (status !== 200) throw new Error(`${signature}: ${status} ${text}`);
      return JSON.parse(text || 'null');
    };
    return { secret, open, call, json };
  };
  const owner = bearer((await ownerToken(rig.server)).SecretID);

  let made = 0;
  /** A client whose token has one new policy. */
  const holder = async (Rules: string, more = {}) => {
    const policy = `policy-${made++}`;
    await owner.json(`PUT acl/policy/${policy}`, { Name: policy, Rules });
    const { SecretID, AccessorID } = await owner.json('PUT acl/token', { Type: 'client', Policies: [policy], ...more });
    return { ...bearer(SecretID), policy, AccessorID, revoke: () => owner.json(`DELETE acl/token/${AccessorID}`) };
  };
  const nextArrival = () => new Promise((resolve) => arrivals.push(resolve));
  return { rig, handle, address, bearer, owner, holder, nextArrival };
}
