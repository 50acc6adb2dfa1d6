// How scripts/build.js bends esbuild, so that a command sets up only what it uses.

import { readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { join } from 'node:path';

const require = createRequire(import.meta.url);

/** Slow to load, and imported by much that most commands never call. */
const DEFERRED = ['node:child_process', 'node:crypto'];

/** An `import` statement would load its module at the start, needed or not, and a script may not have one. */
export const requireUnbundled = (packages) => ({
  name: 'require-unbundled',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind }) => {
      if (!isBuiltin(path) && !packages.includes(path)) return undefined;
      if (kind === 'require-call') return { path, external: true };
      const namespace = isBuiltin(path) && kind === 'import-statement' ? 'builtin' : 'required';
      return { path, namespace, sideEffects: false };
    });
    bundler.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
    bundler.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: DEFERRED.includes(path) ? asDeferred(path) : asEsModule(path),
    }));
  },
});

/** From a CommonJS module, esbuild would copy every export for each file that imports one. */
function asEsModule(builtin) {
  const names = Object.keys(require(builtin)).filter((name) => /^[a-z]\w*$/i.test(name));
  return [
    `const whole = require('${builtin}');`,
    'const take = (name) => whole[name];',
    'export default whole;',
    ...names.map((name) => `const _${name} = /* @__PURE__ */ take('${name}'); export { _${name} as ${name} };`),
  ].join('\n');
}

const asDeferred = (builtin) => `
  let whole;
  for (const name of ${JSON.stringify(Object.keys(require(builtin)))})
    Object.defineProperty(exports, name, { get: () => (whole ??= require('${builtin}'))[name] });`;

/** The file stays out of the program, and is required from `built`, beside it. */
export const apart = (file, built) => ({
  name: 'apart',
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.(ts|cjs)$/ }, ({ resolveDir, path }) => {
      if (path === built) return { path, external: true };
      return join(resolveDir, path) === file ? { path: built, namespace: 'required' } : undefined;
    });
  },
});

/** These files are left empty, and so what only they import is left out. */
export const emptying = (files) => ({
  name: 'emptying',
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => (files.includes(path) ? { contents: '' } : undefined));
  },
});

/** As tsc writes an import: `const ux_1 = require("./ux");`, with `__importDefault` around it for a default one. */
const COMPILED_IMPORT = /^(?:const|var) (\w+_\d+) = ((?:__importDefault\()?require\("[^"]+"\)\)?);$/gm;

/** Any part of oclif imports nearly all of it. This moves each of its imports to the places that use it. */
export const oclifOnDemand = {
  name: 'oclif-on-demand',
  setup(bundler) {
    bundler.onLoad({ filter: /@oclif\/core\/lib\/.*\.js$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const contents = [...source.matchAll(COMPILED_IMPORT)].reduce(
        (text, [statement, name, loading]) =>
          text.replace(statement, '').replace(new RegExp(`\\b${name}\\b`, 'g'), `(${loading})`),
        source,
      );
      return { contents };
    });
  },
};
