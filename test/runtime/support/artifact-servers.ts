import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { listening } from '../../support/ports.ts';

/** Serves on loopback until the test ends. A route is a body, or a function that answers. */
export async function serve(routes, server = createServer()) {
  const requests = [];
  server.on('request', (request, response) => {
    requests.push(request);
    const route = typeof routes === 'function' ? routes : routes[request.url.split('?')[0]];
    if (typeof route === 'function') route(request, response);
    else response.writeHead(route === undefined ? 404 : 200).end(route);
  });
  const { port, url } = await listening(server);
  const asked = () => requests.map(({ method, url }) => `${method} ${url}`);
  return { server, port, url, requests, asked };
}

export const redirectTo = (location: string) => (_request, response) => response.writeHead(302, { location }).end();

/** Each entry is a file's text, or a header of any kind. */
export function tarOf(entries: Record<string, string | object>) {
  const tar = pack();
  for (const [name, entry] of Object.entries(entries)) {
    const { text = '', ...header } = typeof entry === 'string' ? { text: entry } : entry;
    tar.entry({ name, ...header }, text);
  }
  tar.finalize();
  return buffer(tar);
}

export const linkTo = (linkname: string) => ({ type: 'symlink', linkname });

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

const AUTHOR = ['-c', 'user.name=test', '-c', 'user.email=test@example.test'];

/** Runs git in a folder, apart from the settings of whoever runs the tests. */
export const gitIn =
  (cwd: string) =>
  (...args: string[]) =>
    execFileSync('git', [...AUTHOR, ...args], { cwd, env: { PATH: process.env.PATH }, stdio: 'pipe' })
      .toString()
      .trim();

/** Serves the repositories in a folder by git's own HTTP protocol. */
export const serveGit = (folder: string) =>
  serve(async (request, response) => {
    const [PATH_INFO, QUERY_STRING = ''] = request.url.split('?');
    const backend = spawn('git', ['http-backend'], {
      env: {
        ...{ PATH: process.env.PATH, GIT_PROJECT_ROOT: folder, GIT_HTTP_EXPORT_ALL: '1', PATH_INFO, QUERY_STRING },
        ...{ REQUEST_METHOD: request.method, CONTENT_TYPE: request.headers['content-type'] },
      },
    });
    request.pipe(backend.stdin.on('error', () => {}));
    const output = await buffer(backend.stdout);
    const end = output.indexOf('\r\n\r\n');
    const lines = output.subarray(0, end).toString().split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
    response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
  });
