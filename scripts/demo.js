// What `npm start` shows: the example job running, and what to try next.
import { execFileSync, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
// The example belongs on the local cluster, wherever the shell points other commands.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('NOMAD_')));
const nomadish = (...words) => [process.execPath, ['bin/run.js', ...words]];

const { status } = spawnSync(...nomadish('job', 'run', 'examples/web.nomad.hcl'), { cwd: root, env, stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);

const [{ Address, Port, AllocID }] = JSON.parse(
  execFileSync(...nomadish('service', 'info', '-json', 'web'), { cwd: root, env }),
);
console.log(`
The example is serving at http://${Address}:${Port}

Put nomadish on your PATH with "npm link", or write bin/run.js in its place. Then try:

  nomadish job plan -var greeting=Hi examples/web.nomad.hcl
  nomadish alloc status ${AllocID.slice(0, 8)}
  nomadish service info -filter '"canary" not in Tags' web
  nomadish node drain
  nomadish dashboard
  nomadish cluster down`);
