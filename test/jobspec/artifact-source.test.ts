import { expect, test } from 'vitest';
import { parseSource, withoutSecrets } from '../../src/jobspec/artifact-source.ts';
import { checkArtifactSource } from '../../src/jobspec/validation/artifact.ts';

const artifact = (GetterSource, more = {}) => ({ GetterSource, GetterOptions: null, GetterMode: 'any', ...more });

test.each([
  ['https://example.test/a.tar.gz//x/y?v=1', 'http', 'https://example.test/a.tar.gz?v=1', 'x/y'],
  ['https://example.test/f?next=http://a//b', 'http', 'https://example.test/f?next=http://a//b', ''],
  ['https://github.com/org/app/releases/f', 'http', 'https://github.com/org/app/releases/f', ''],
  ['github.com/org/app', 'git', 'https://github.com/org/app.git', ''],
  ['github.com/org/app.git/x/y?ref=v1', 'git', 'https://github.com/org/app.git', 'x/y'],
  ['git::gitlab.com/org/app//x', 'git', 'https://gitlab.com/org/app.git', 'x'],
  ['git@example.test:org/app.git//x?depth=1', 'git', 'ssh://git@example.test/org/app.git', 'x'],
  ['git::ssh://git@example.test:2222/app', 'git', 'ssh://git@example.test:2222/app', ''],
  ['git::https://-token@example.test/app', 'git', 'https://-token@example.test/app', ''],
  ['git://example.test/app', 'git', 'git://example.test/app', ''],
  ['hg::https://example.test/app?rev=1', 'hg', 'https://example.test/app', ''],
])('%s is fetched by %s from %s', (source, ...expected) => {
  const { getter, url, subfolder } = parseSource(artifact(source));
  expect([getter, url.href, subfolder.join('/')]).toEqual(expected);
});

test('in file mode, the last name after a repository is the file', () => {
  const { url, subfolder } = parseSource(artifact('git::https://example.test/app/f.txt', { GetterMode: 'file' }));
  expect([url.href, subfolder]).toEqual(['https://example.test/app', ['f.txt']]);
});

test.each([
  ['s3::https://example.test/bucket/f', '"s3" sources are not supported'],
  ['s3://bucket/${meta.file}', '"s3" sources are not supported'],
  ['gcs::${meta.address}', '"gcs" sources are not supported'],
  ['bucket.s3.amazonaws.com/f', '"s3" sources are not supported'],
  ['www.googleapis.com/storage/v1/bucket/f', '"gcs" sources are not supported'],
  ['file:///f', '"file" sources are not supported'],
  ['example.test/f', 'needs a scheme'],
  ['http://[', 'not a valid URL'],
  ['git::file:///app', 'git over "file" is not supported'],
  ['git::ext::program', 'needs a scheme'],
  ['git::--upload-pack=program', 'needs a scheme'],
  ['git::https://example.test/app?ref=--orphan', 'the ref cannot begin with "-"'],
  ['hg::https://example.test/app?rev=--config', 'the rev cannot begin with "-"'],
  ['git::ssh://%2Doption/app', 'the host cannot begin with "-"'],
  ['-option@example.test:app', 'the user cannot begin with "-"'],
  ['git::https://example.test/app?depth=1+--bare', 'depth must be a whole number'],
  ['git::https://example.test/app//../x', 'cannot hold ".."'],
  ['https://example.test/f?filename=../x', 'cannot hold ".."'],
  ['https://example.test/f?archive=rar', 'unknown archive format "rar"'],
])('%s is refused before it is submitted', (source, cause) => {
  expect(checkArtifactSource(artifact(source), 'web')).toMatchObject([{ message: expect.stringContaining(cause) }]);
});

test.each(['${meta.address}', 'git::${meta.address}', 'http://localhost:${NOMAD_PORT_http}/f'])(
  '%s is left for the node to judge',
  (source) => expect(checkArtifactSource(artifact(source), 'web')).toEqual([]),
);

test.each([
  ['"https://me:p@ss@example.test/f": 404', '"https://***@example.test/f": 404'],
  ['https://me:p/ss@example.test/f', 'https://***@example.test/f'],
  ["for 'https://token@example.test': no", "for 'https://***@example.test': no"],
  ['"git@a.test:app?ref=v1&sshkey=a+b=&token=t": no', '"git@a.test:app?ref=v1&sshkey=***&token=***": no'],
  ['https://example.test:8443/app@1.0/f', 'https://example.test:8443/app@1.0/f'],
])('%s is shown as %s', (text, shown) => expect(withoutSecrets(text)).toBe(shown));
