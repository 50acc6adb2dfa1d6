import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test, vi } from 'vitest';
import { changeContexts } from '../../src/client/contexts/context-file.ts';
import { refusalsOf } from '../support/shown-commands.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const FENCED = /^```(\w*)\n(.*?)^```$/gms;

const manual = readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const pages = new Map(['README.md', ...manual].map((path) => [path, readFileSync(join(ROOT, path), 'utf8')]));
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, first]) => first);
const proseOf = (path: string) => pages.get(path).replace(FENCED, '');

/** As GitHub makes them. */
const anchorsOf = (path: string) =>
  captured(proseOf(path), /^#+ (.+)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksOf = (path: string) =>
  captured(proseOf(path), /(?:]\(|src(?:set)?=")(?!https?:)([^\s)"]+)/g).map((link) => {
    const [file, anchor] = link.split('#');
    return { from: path, to: file ? join(dirname(path), file) : path, anchor };
  });

/** What follows the program's name, in a block of shell, after a prompt, or between backticks. */
function commandsOf(path: string) {
  const blocks = [...pages.get(path).matchAll(FENCED)].flatMap(([, language, text]) =>
    language === 'sh' ? text.split('\n') : captured(text, /^\$ (.+)/gm),
  );
  const spans = captured(proseOf(path), /`([^`]+)`/g).map((span) => span.replaceAll('\\|', '|'));
  return [...blocks, ...spans].flatMap((line) => captured(line, /(?:^|[ (])nomadish (?=([a-z].*))/g));
}

test('every link leads to a file, and to a heading in it', () => {
  const broken = [...pages.keys()]
    .flatMap(linksOf)
    .filter(({ to, anchor }) => !existsSync(join(ROOT, to)) || (anchor && !anchorsOf(to).includes(anchor)));
  expect(broken).toEqual([]);
});

test('the README leads to every page', () => {
  expect(linksOf('README.md').map(({ to }) => to)).toEqual(expect.arrayContaining(manual));
});

test('every source file that a page names is there', () => {
  const named = manual.flatMap((path) => captured(proseOf(path), /`([\w-]+\/[\w/.-]+\.(?:ts|js))`/g));
  const folders = ['', 'src', 'src/scheduler', 'test/interop'];
  expect(named).toContain('server/settle.ts');
  expect(named.filter((file) => !folders.some((folder) => existsSync(join(ROOT, folder, file))))).toEqual([]);
});

test('every command that is shown parses', async () => {
  // A command looks its context up as it parses, and the pages show one.
  vi.stubEnv('NOMADISH_HOME', temporaryFolder());
  await changeContexts(({ current }) => ({ current, named: new Map([['prod', { address: 'http://127.0.0.1:1' }]]) }));
  const lines = [...pages.keys()].flatMap(commandsOf);
  expect(lines).toContain('job status web');
  expect(await refusalsOf(lines)).toEqual([]);
});
