// The licences of the libraries in dist/, most of which ask that their text goes with every copy.

import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(licen[cs]e|copying|notice)/i;

/** `metafiles` are esbuild's, with paths from `root`. */
export function licencesOf(metafiles, root) {
  const bundled = metafiles.flatMap(({ outputs }) =>
    Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs)),
  );
  const folders = new Set(bundled.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  const notices = new Set([...folders].map((folder) => noticeOf(resolve(root, folder))));
  return ['nomadish includes these libraries.\n', ...[...notices].sort()].join(`\n${'-'.repeat(80)}\n`);
}

function noticeOf(folder) {
  const read = (file) => readFileSync(resolve(folder, file), 'utf8').trim();
  const { name, version, license = 'see below', author } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE_FILE.test(entry.name))
    .map((entry) => read(entry.name));
  const credit = `By ${author?.name ?? author ?? 'its authors'}. The package holds no licence file.`;
  return `${name} ${version} (${license})\n\n${texts.join('\n\n') || credit}\n`;
}
