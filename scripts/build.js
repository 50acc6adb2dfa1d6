// Builds dist/program.js, which is nomadish, dist/launch.cjs, which loads it, dist/grpc.cjs, which it loads for a storage
// plugin, and the small programs that run apart from it: a Connect task's proxy and the DNS relay. See docs/architecture.md.

import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const { version, dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const commandIds = readdirSync(join(root, 'src/commands'), { recursive: true })
  .filter((path) => path.endsWith('.ts'))
  .map((path) => path.slice(0, -'.ts'.length).replaceAll('/', ':'))
  .sort();

/** Native modules cannot be bundled. The others are tools that oclif and Ink ask for only in development. */
const UNBUNDLED = [...Object.keys(dependencies), 'typescript', 'ts-node', 'tsx', 'react-devtools-core'];

/** An `import` statement would load its module at the start, needed or not, and a script may not have one. */
const requireUnbundled = {
  name: 'require-unbundled',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind }) => {
      if (!isBuiltin(path) && !UNBUNDLED.includes(path)) return undefined;
      return kind === 'require-call' ? { path, external: true } : { path, namespace: 'required', sideEffects: false };
    });
    bundler.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

const GRPC_CLIENT = join(root, 'src/runtime/csi/rpc/grpc.ts');

/** Every command reads the whole program, and few have a use for gRPC. */
const grpcApart = {
  name: 'grpc-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /\/grpc\.ts$/ }, ({ resolveDir, path }) =>
      join(resolveDir, path) === GRPC_CLIENT ? { path: './grpc.cjs', namespace: 'required' } : undefined,
    );
    bundler.onResolve({ filter: /^\.\/grpc\.cjs$/ }, ({ path }) => ({ path, external: true }));
  },
};

const common = { absWorkingDir: root, bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };
const constants = { BUILD_VERSION: JSON.stringify(version), BUILD_COMMAND_IDS: JSON.stringify(commandIds) };

const { outputFiles } = await build({
  ...common,
  plugins: [requireUnbundled, grpcApart],
  stdin: { contents: "import { program } from './src/cli/main.ts'; deliver(program);", resolveDir: root },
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
  outfile: 'dist/program.js',
  write: false,
});
const [licences, bundle] = outputFiles;
// Pure ASCII is read and held at one byte a character. esbuild escapes all but regular expressions.
const program = bundle.text.replace(
  /[\u0080-\uffff]/g,
  (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
);

rmSync(join(root, 'dist'), { recursive: true, force: true });
mkdirSync(join(root, 'dist'));
writeFileSync(bundle.path, program);
writeFileSync(licences.path, licences.contents);
await build({
  ...common,
  entryPoints: ['src/cli/launch.ts'],
  outfile: 'dist/launch.cjs',
  format: 'cjs',
  define: { ...constants, BUILD_ID: JSON.stringify(createHash('sha256').update(program).digest('hex').slice(0, 16)) },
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
