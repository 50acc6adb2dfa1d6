import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, vi } from 'vitest';
import { freePort } from './ports.ts';

const ROOT_TOKEN = 'root';

/** A real Vault in dev mode, on loopback. Its address is known before it starts. */
export async function testVault() {
  const host = `127.0.0.1:${await freePort()}`;
  let server;
  const vault = {
    address: `http://${host}`,

    async start(folder: string) {
      const flags = ['-dev', '-dev-no-store-token', `-dev-root-token-id=${ROOT_TOKEN}`, `-dev-listen-address=${host}`];
      server = spawn('vault', ['server', ...flags], { env: { PATH: process.env.PATH, HOME: folder } });
      let output = '';
      for (const stream of [server.stdout, server.stderr]) stream.on('data', (chunk) => (output += chunk));
      await once(server, 'spawn');
      await vi.waitFor(() => expect(output).toContain('Root Token'), { timeout: 60_000 });
    },

    /** A write if there is a body. Rejects unless Vault agrees. */
    async call(path: string, body?: object, token = ROOT_TOKEN) {
      const request = { method: body ? 'PUT' : 'GET', headers: { 'X-Vault-Token': token }, body: JSON.stringify(body) };
      const response = await fetch(`${vault.address}/v1/${path}`, request);
      const text = await response.text();
      if (!response.ok) throw new Error(`${path}: ${response.status} ${text}`);
      return text && JSON.parse(text);
    },

    stop: () => server?.kill('SIGKILL'),
  };
  return vault;
}
