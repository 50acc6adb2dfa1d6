import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const SQLITE_BINARY = 'build/Release/better_sqlite3.node';

/** The Node.js under test. */
export const NODE = realpathSync(process.env.NOMADISH_TEST_NODE ?? process.execPath);
const ask = (expression: string) => execFileSync(NODE, ['-p', expression], { encoding: 'utf8' }).trim();
const ABI = ask('process.versions.modules');
export const isOtherNode = ABI !== process.versions.modules;

/** With `node` first, and without what `npm run` adds, so that nothing is found in the checkout. */
export const pathWith = (node: string) =>
  [dirname(node), ...process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'))].join(
    delimiter,
  );

/** A shell's environment: what `npm run` says of this checkout and its npm would mislead another. */
const ownEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache|cafile)$)|NODE_ENV$|INIT_CWD$)/.test(name),
  ),
);

/** Gives standard output. A failure throws, with all that was printed. */
export async function sh(script: string, args: string[], cwd: string, env = {}) {
  const options = { cwd, env: { ...ownEnvironment, PATH: pathWith(NODE), ...env }, maxBuffer: 2 ** 26 };
  return (await promisify(execFile)('sh', ['-ec', script, 'sh', ...args], options)).stdout;
}

/**
 * Gives the variable that makes better-sqlite3's install script unpack a binary from `folder`, just as it would one that
 * it had downloaded. That is the checkout's own binary, or for another Node.js one that is compiled once and kept.
 */
export async function offerPrebuild(folder: string) {
  const own = join(CHECKOUT, 'node_modules/better-sqlite3');
  const { version } = JSON.parse(readFileSync(join(own, 'package.json'), 'utf8'));
  const name = `better-sqlite3-v${version}-node-v${ABI}-${process.platform}-${process.arch}`;
  const built = isOtherNode ? await compiledFrom(own, name) : own;
  await sh('tar -czf "$1" "$2"', [join(folder, `${name}.tar.gz`), SQLITE_BINARY], built);
  return { npm_config_better_sqlite3_local_prebuilds: folder };
}

async function compiledFrom(source: string, name: string) {
  const kept = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'nomadish-checks', name);
  if (existsSync(join(kept, SQLITE_BINARY))) return kept;
  mkdirSync(kept, { recursive: true });
  for (const part of ['package.json', 'binding.gyp', 'deps', 'src'])
    cpSync(join(source, part), join(kept, part), { recursive: true });
  await sh('npm run build-release', [], kept, {
    npm_config_nodedir: dirname(dirname(NODE)),
    CFLAGS: '-O0',
    CXXFLAGS: '-O0',
  });
  return kept;
}
