// Real installs by npm, outside the checkout. The tarball is of the working tree, and the git URL is of the last commit.

import { chmodSync, chownSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type CliOptions, runCli } from '../support/cli.ts';
import { makeFolder, removeFolder } from '../support/temporary-folder.ts';
import { inTerminal } from '../support/terminal.ts';
import { CHECKOUT, isOtherNode, NODE, offerPrebuild, pathWith, SQLITE_BINARY, sh } from './support.ts';

const NOBODY = 65_534;
const isRoot = process.getuid() === 0;
const GIT_URL = `git+${pathToFileURL(CHECKOUT).href.replace(/\/$/, '')}`;

const scratch = makeFolder();
let forNpm: Record<string, string>;
let tarball: string;

interface Copy {
  readonly executable: string;
  /** Of the package. */
  readonly folder: string;
}

const npm = (args: string[], cwd = scratch) => sh('npm --prefer-offline --no-audit "$@"', args, cwd, forNpm);

async function globally(name: string, source: string): Promise<Copy> {
  const prefix = join(scratch, name);
  await npm(['install', '--global', '--prefix', prefix, source]);
  return { executable: join(prefix, 'bin/nomadish'), folder: join(prefix, 'lib/node_modules/nomadish') };
}

async function asDependency(name: string, source: string, ...flags: string[]): Promise<Copy> {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  await npm(['install', source, ...flags], project);
  return { executable: join(project, 'node_modules/.bin/nomadish'), folder: join(project, 'node_modules/nomadish') };
}

const INSTALLS = {
  'a tarball, globally': () => globally('read only prefix', tarball),
  'a tarball, as a dependency': () => asDependency('tarball project', tarball),
  'a git URL, globally': () => globally('git prefix', GIT_URL),
  'a git URL, as a dependency': () => asDependency('git project', GIT_URL),
  'a tarball, with no scripts': () => asDependency("the wary one's project", tarball, '--ignore-scripts'),
};
const copies = {} as Record<keyof typeof INSTALLS, Promise<Copy>>;

beforeAll(async () => {
  chmodSync(scratch, 0o755);
  forNpm = await offerPrebuild(scratch);
  tarball = join(scratch, (await npm(['pack', '--silent', '--pack-destination', scratch], CHECKOUT)).trim());
  for (const [name, install] of Object.entries(INSTALLS)) copies[name] = install();
  await Promise.allSettled(Object.values(copies));
});

afterAll(async () => {
  await sh('chmod -R u+w .', [], scratch);
  removeFolder(scratch);
});

/** An ordinary user with a new home, whose path is long and awkward. Their cluster ends with the test. */
function userOf({ executable }: Copy) {
  const top = makeFolder();
  const home = join(top, 'Zoë and 山田 '.repeat(7).trim(), 'a long way from home '.repeat(5).trim());
  expect(Buffer.byteLength(home)).toBeGreaterThan(200);
  mkdirSync(home, { recursive: true });
  chmodSync(top, 0o755);
  if (isRoot) chownSync(home, NOBODY, NOBODY);
  const options = {
    program: [executable],
    cwd: home,
    env: { HOME: home, PATH: pathWith(NODE), NOMADISH_HOME: '', XDG_STATE_HOME: '', XDG_CACHE_HOME: '' },
    under: isRoot ? ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups', '--'] : [],
  } satisfies CliOptions;
  const run = (args: string[], env = {}) => runCli(args, { ...options, env: { ...options.env, ...env } });
  onTestFinished(async () => {
    await run(['cluster', 'down']);
    removeFolder(top);
  });
  async function ok(...args: string[]) {
    const { code, stdout, text } = await run(args);
    expect(code, text).toBe(0);
    expect(text).not.toMatch(/\(node:\d+\)/);
    return stdout;
  }
  return { options, run, ok };
}

const example = ({ folder }: Copy) => join(folder, 'examples/web.nomad.hcl');

describe.each(Object.keys(INSTALLS).slice(0, 4))('from %s', (name) => {
  test('runs the example, and has help, completion, the dashboard and a terminal in a task', async () => {
    const copy = await copies[name];
    await sh('chmod -R a-w "$1"', [copy.folder], scratch);
    const { options, ok } = userOf(copy);
    const [help] = await Promise.all([
      ok('job', 'run', '-help'),
      ok('job', 'run', '-var', 'instances=1', example(copy)),
    ]);
    expect(help).toContain('-detach');

    const dashboard = inTerminal(['dashboard'], options);
    const shell = inTerminal(['alloc', 'exec', 'web.app[0]', 'sh', '-c', 'tty; id -u'], options);
    const [address, script, choices, log] = await Promise.all([
      ok('service', 'info', '-t', '{{range .}}{{.Address}}:{{.Port}}{{end}}', 'web'),
      ok('completion', 'bash'),
      ok('complete', '--', 'nomadish job status w'),
      ok('cluster', 'logs'),
    ]);
    expect(await (await fetch(`http://${address.trim()}`)).text()).toBe('Hello from web.app[0]\n');
    expect(script).toContain('nomadish complete');
    expect(choices).toMatch(/^web\b/m);
    expect(log).not.toMatch(/\(node:\d+\)|error/i);
    expect(await shell.exited).toBe(0);
    expect(shell.text).toMatch(new RegExp(`^/dev/.+\\n${isRoot ? NOBODY : process.getuid()}\\n$`));
    await dashboard.shows(/web\.app\[0] .*running/);
    dashboard.type('q');
    expect(await dashboard.exited).toBe(0);
    expect(dashboard.text).not.toMatch(/\(node:\d+\)/);
  });
});

test('the tarball has the licences of what is bundled, and neither sources nor compiled code', async () => {
  const { folder } = await copies['a tarball, globally'];
  const licences = readFileSync(join(folder, 'dist/LICENSES.txt'), 'utf8');
  for (const name of ['@grpc/grpc-js', '@oclif/core', 'dns-packet', 'react'])
    expect(licences).toMatch(new RegExp(`^${name} [\\d.]+ \\(.*\\)\\n\\n(?!By )`, 'm'));
  const listing = await sh('tar -tzf "$1"', [tarball], scratch);
  expect(listing).toContain('package/LICENSE\n');
  expect(listing).not.toMatch(/^package\/(src|test|dist\/compiled)\//m);
});

describe("SQLite's native module", () => {
  test('if it was never built, the cure that is printed works', async () => {
    const copy = await copies['a tarball, with no scripts'];
    const { run, ok } = userOf(copy);
    const failures = await Promise.all([
      run(['job', 'run', example(copy)]),
      run(['doctor']),
      run(['operator', 'snapshot', 'inspect', tarball]),
    ]);
    for (const { code, text } of failures) {
      expect(text.replace(/\s+/g, ' ')).toContain('npm did not run the install script');
      expect(code).toBe(1);
    }
    const [cure] = /cd .*/.exec(failures[0].stderr);
    await sh(cure, [], scratch, { ...forNpm, npm_config_ignore_scripts: 'true' });
    await ok('job', 'run', '-detach', example(copy));
  });

  test('if it is for another Node.js, that is said', async () => {
    const copy = await copies['a git URL, globally'];
    if (!isOtherNode) await pretendOtherNode(join(copy.folder, 'node_modules/better-sqlite3'));
    const { code, stderr } = await userOf(copy).run(['job', 'run', example(copy)], {
      PATH: pathWith(process.execPath),
    });
    expect(stderr).toContain(`built for another version of Node.js than this one, ${process.version}.`);
    expect(stderr).toMatch(/cd '.*git prefix.*better-sqlite3' && npm run install\n/);
    expect(code).toBe(1);
  });
});

/** With only one Node.js at hand, the binary is swapped for a module that registers itself as one for Node.js 18. */
async function pretendOtherNode(sqlite: string) {
  const source = `void node_module_register(void *);
    static struct { int version; unsigned flags; void *rest[7]; } module = { 108 };
    __attribute__((constructor)) static void announce(void) { node_module_register(&module); }`;
  await sh('chmod -R u+w .', [], sqlite);
  rmSync(join(sqlite, SQLITE_BINARY));
  await sh('echo "$1" | cc -shared -fPIC -x c -o "$2" -', [source, SQLITE_BINARY], sqlite);
}
