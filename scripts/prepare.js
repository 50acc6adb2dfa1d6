// npm runs this before it packs nomadish, which it also does to install from a git URL.

import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, renameSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buildIfStale, root, run } from './making.js';

const { npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: isInGitInstall } = process.env;

/** What the outer install was told, and would send an inner one astray. */
const OUTER_SETTING = /^npm_config_(global|location|prefix|allow_scripts|install_links|dry_run|omit)$/i;

/**
 * To get a git dependency's tools, npm runs `npm install` in a temporary clone. Under `--global` that one is global too:
 * it sets aside the folder that is being installed to, and links the clone in its place. The clone is then deleted.
 * See https://github.com/npm/cli/issues/3692.
 */
function undoGlobalLink() {
  const modules = join(prefix, 'lib/node_modules');
  const place = join(modules, 'nomadish');
  if (!lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink() || !existsSync(place)) return;
  if (realpathSync(place) !== realpathSync(root)) return;
  const setAside = readdirSync(modules).find((name) => /^\.nomadish-\w{8}$/.test(name));
  unlinkSync(place);
  if (setAside) renameSync(join(modules, setAside), place);
  else mkdirSync(place);
}

if (isInGitInstall && prefix) undoGlobalLink();

if (!existsSync(join(root, 'node_modules/esbuild'))) {
  const environment = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OUTER_SETTING.test(name)));
  // Building needs no native module, and SQLite's can take minutes.
  const command = ['npm', 'ci', '--include=dev', '--ignore-scripts', '--prefer-offline', '--no-audit'];
  run('Installing the tools to build with.', command, environment);
}
buildIfStale();
