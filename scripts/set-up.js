// Installs and builds whatever is missing or out of date.

import { buildIfStale, INSTALLED, isStale, run } from './making.js';

if (isStale(INSTALLED, ['package-lock.json']))
  run('Installing. This can take two minutes if SQLite has to be compiled.', ['npm', 'ci', '--include=dev']);
buildIfStale();
