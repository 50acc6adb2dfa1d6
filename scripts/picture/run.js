// Makes the README's picture: the real dashboard, on a cluster of its own, while a rollout fails.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';
import { PALETTES, svgOf } from './svg.js';

const SIZE = { cols: 116, rows: 20 };
const PATIENCE_MS = 180_000;
const SERVICES = {
  api: ['count=3', 'memory=256'],
  db: ['memory=1024'],
  search: ['count=2', 'memory=512'],
  web: ['count=3'],
};

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const [cli, template] = [pathOf('../../bin/run.js'), readFileSync(pathOf('service.nomad.hcl'), 'utf8')];
const home = mkdtempSync(join(tmpdir(), 'nomadish-'));
const env = { PATH: process.env.PATH, NOMADISH_HOME: home };

const nomadish = (words, input) => execFileSync(process.execPath, [cli, ...words], { env, input });

function run(name, flags, ...more) {
  const variables = [...SERVICES[name], ...more].flatMap((each) => ['-var', each]);
  nomadish(['job', 'run', ...flags, ...variables, '-'], template.replaceAll('NAME', name));
}

async function photograph() {
  const terminal = new xterm.Terminal({ ...SIZE, allowProposedApi: true });
  const dashboard = spawn(process.execPath, [cli, 'dashboard'], { ...SIZE, name: 'xterm-256color', env });
  dashboard.onData((data) => terminal.write(data));
  const screen = () =>
    Array.from({ length: SIZE.rows }, (_, row) => terminal.buffer.active.getLine(row).translateToString()).join('\n');
  const shows = async (pattern) => {
    for (const deadline = Date.now() + PATIENCE_MS; !pattern.test(screen()); await sleep(100))
      if (Date.now() > deadline) throw new Error(`The dashboard never showed ${pattern}:\n${screen()}`);
  };
  try {
    await shows(/web\.app\[2] .*[▁-█]{7}/);
    run('api', ['-detach'], 'fault=Error: PAYMENTS_URL is not set');
    await shows(/1 failing[\s\S]* restarting +unhealthy +[2-9] /);
    for (const [name, palette] of Object.entries(PALETTES))
      writeFileSync(pathOf(`../../docs/dashboard-${name}.svg`), svgOf(terminal, palette));
  } finally {
    dashboard.kill();
  }
}

try {
  // Nodes of a set size, so that the picture tells nothing of the machine.
  writeFileSync(join(home, 'agent.hcl'), 'client {\n  cpu_total_compute = 2000\n  memory_total_mb = 2048\n}\n');
  nomadish(['cluster', 'up']);
  nomadish(['node', 'add', '-count', '2', '-cpu', '2000', '-memory', '2048']);
  for (const name of Object.keys(SERVICES)) run(name, []);
  await photograph();
} finally {
  nomadish(['cluster', 'down']);
  rmSync(home, { recursive: true });
}
