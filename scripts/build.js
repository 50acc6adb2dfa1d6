// Builds dist/program.js, which is nomadish, dist/client.js, which is the part of it that most commands need, and
// dist/launch.cjs, which loads either. Also dist/grpc.cjs, which is loaded for a storage plugin, and the small programs
// that run apart: a Connect task's proxy and the DNS relay. See docs/architecture.md.

import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as esbuild from 'esbuild';
import { apart, emptying, oclifOnDemand, requireUnbundled } from './bundler-plugins.js';
import { licencesOf } from './licences.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const { version, dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const commandIds = readdirSync(join(root, 'src/commands'), { recursive: true })
  .filter((path) => path.endsWith('.ts'))
  .map((path) => path.slice(0, -'.ts'.length).replaceAll('/', ':'))
  .sort();
const fileOf = (id) => join(root, 'src/commands', `${id.replaceAll(':', '/')}.ts`);
/** The agent and the dashboard are half of the program. */
const heavyIds = commandIds.filter((id) => /'(\.\.\/)+(agent|dashboard)\//.test(readFileSync(fileOf(id), 'utf8')));

/** Native modules cannot be bundled. The others are tools that oclif and Ink ask for only in development. */
const UNBUNDLED = [...Object.keys(dependencies), 'typescript', 'ts-node', 'tsx', 'react-devtools-core'];

/** Few agents have a use for gRPC. */
const GRPC_CLIENT = join(root, 'src/runtime/csi/rpc/grpc.ts');

const common = { absWorkingDir: root, bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };
const constants = { BUILD_VERSION: JSON.stringify(version), BUILD_COMMAND_IDS: JSON.stringify(commandIds) };

const metafiles = [];

async function build(options) {
  const result = await esbuild.build({ ...options, metafile: true });
  metafiles.push(result.metafile);
  return result;
}

async function bundleScript(outfile, leftOut) {
  const { outputFiles } = await build({
    ...common,
    plugins: [
      requireUnbundled(UNBUNDLED),
      apart(GRPC_CLIENT, './grpc.cjs'),
      oclifOnDemand,
      emptying(leftOut.map(fileOf)),
    ],
    stdin: { contents: "import { program } from './src/cli/program/main.ts'; deliver(program);", resolveDir: root },
    // Ink awaits at the top level, which only this format allows. With no import or export left, it is a plain script.
    format: 'esm',
    banner: { js: '(function (deliver, require, programUrl) { "use strict";' },
    footer: { js: '})' },
    define: {
      ...constants,
      'import.meta.url': 'programUrl',
      'process.env.NODE_ENV': '"production"',
      'process.env.OCLIF_DISABLE_ENGINE_WARNING': '"true"',
    },
    // Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    legalComments: 'external',
    outfile,
    write: false,
  });
  return outputFiles.map(({ path, text }) => ({
    path,
    text: path.endsWith('.js') ? inAscii(withoutModuleNames(text)) : text,
  }));
}

/** esbuild names each module's function by a key of its own, for which V8 makes a class of objects at every start. */
const withoutModuleNames = (script) =>
  script.replace(/\b(__esm|__commonJS)\((\s*)\{(async)?"[^"]+"\(/g, '$1($2{$3 init(');

/** Pure ASCII is read and held at one byte a character. esbuild escapes all but regular expressions. */
const inAscii = (script) =>
  script.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const files = (
  await Promise.all([bundleScript('dist/program.js', []), bundleScript('dist/client.js', heavyIds)])
).flat();
const buildId = files
  .reduce((hash, { text }) => hash.update(text), createHash('sha256'))
  .digest('hex')
  .slice(0, 16);

rmSync(join(root, 'dist'), { recursive: true, force: true });
mkdirSync(join(root, 'dist'));
for (const { path, text } of files) writeFileSync(path, text);
await build({
  ...common,
  entryPoints: ['src/cli/program/launch.ts'],
  outfile: 'dist/launch.cjs',
  format: 'cjs',
  define: { ...constants, BUILD_ID: JSON.stringify(buildId), BUILD_HEAVY_IDS: JSON.stringify(heavyIds) },
});
await build({
  ...common,
  entryPoints: { proxy: 'src/runtime/proxy/program/main.ts', 'dns-relay': 'src/discovery/dns/relay-main.ts' },
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
});
await build({
  ...common,
  entryPoints: [GRPC_CLIENT],
  outfile: 'dist/grpc.cjs',
  format: 'cjs',
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
});
writeFileSync(join(root, 'dist/LICENSES.txt'), licencesOf(metafiles, root));
