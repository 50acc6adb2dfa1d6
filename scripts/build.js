import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const { version, dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const commands = readdirSync(join(root, 'src/commands'), { recursive: true }).filter((path) => path.endsWith('.ts'));

const common = { absWorkingDir: root, bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };

/** What our own code loads with `require` gets a file of its own, which package.json names `#libraries/...`. */
const requiredLibraries = new Set();
const separateRequired = {
  name: 'separate-required',
  setup(bundler) {
    bundler.onResolve({ filter: /^[a-z][\w.-]*$/ }, ({ kind, importer, path }) => {
      if (kind !== 'require-call' || !importer.startsWith(join(root, 'src'))) return undefined;
      requiredLibraries.add(path);
      return { path: `#libraries/${path}`, external: true };
    });
  },
};

rmSync(join(root, 'dist'), { recursive: true, force: true });
await build({
  ...common,
  plugins: [separateRequired],
  // One entry for each command, so that a run loads only the code that it uses.
  entryPoints: ['src/cli/main.ts', ...commands.map((path) => `src/commands/${path}`)],
  outbase: 'src',
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  splitting: true,
  format: 'esm',
  // Native modules cannot be bundled. oclif asks for the TypeScript tools only when it runs from source.
  external: [...Object.keys(dependencies), 'typescript', 'ts-node', 'tsx', 'react-devtools-core'],
  define: { 'process.env.NODE_ENV': '"production"', BUILD_VERSION: JSON.stringify(version) },
  // Bundled CommonJS libraries expect `require`.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
});
await Promise.all(
  [...requiredLibraries].map((name) =>
    build({
      ...common,
      stdin: { contents: `module.exports = require('${name}');`, resolveDir: root },
      outfile: `dist/libraries/${name}.cjs`,
    }),
  ),
);
