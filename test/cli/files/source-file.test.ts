import { truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { download, redirectFrom } from '../../../src/cli/files/download.ts';
import { readSourceFile } from '../../../src/cli/files/source-file.ts';
import { commentsIn } from '../../../src/hcl/lexer.ts';
import { listening } from '../../support/ports.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

const TEXT = 'job "café" {\n  # 日本語 😀 \uFFFD\n}\n';

const read = (path) =>
  readSourceFile(path, 'job file').then(
    ({ text }) => text,
    (error) => error.fullText,
  );

function saved(bytes) {
  const path = join(temporaryFolder(), 'my job.hcl');
  writeFileSync(path, bytes);
  return path;
}

const utf16 = (text) => Buffer.from(text, 'utf16le');

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['UTF-16LE', utf16],
  ['UTF-16BE', (text) => utf16(text).swap16()],
])('%s reads with and without a byte order mark', async (_, encode) => {
  for (const mark of ['', '\uFEFF']) expect(await read(saved(encode(mark + TEXT)))).toBe(TEXT);
});

test.each([
  [Buffer.concat([Buffer.from(`\uFEFF${TEXT}# caf`), Buffer.from([0xe9, 0x0a])]), /job\.hcl:4,6-7.*UTF-8.*0xE9/s],
  [utf16('\uFEFFa = "\uD800"'), /job\.hcl:1,6-7.*UTF-16LE/],
  [Buffer.from('fffe00006a000000', 'hex'), /UTF-32/],
  [gzipSync(TEXT), /binary file/],
  ['# a\rjob "a" {}\r', /carriage return/],
  ['<!DOCTYPE html>\n<html>', /web page/],
])('what is not such text is refused by name (%#)', async (bytes, message) => {
  expect(await read(saved(bytes))).toMatch(message);
});

test('comments may be in an older encoding, and values may not', async () => {
  const readLatin1 = (text) => readSourceFile(saved(Buffer.from(text, 'latin1')), 'job file', commentsIn);
  const comments = '# café é© \n/* ü */ ';
  expect((await readLatin1(`${comments}a = 1`)).text).toBe('# caf\uFFFD \uFFFD \n/* \uFFFD */ a = 1');
  await expect(readLatin1(`${comments}a = "# ñ"`)).rejects.toMatchObject({
    fullText: expect.stringMatching(/job\.hcl:2,16-17.*0xF1/s),
  });
});

test('a huge file is refused', async () => {
  const path = saved('');
  truncateSync(path, 2 ** 32);
  expect(await read(path)).toContain('limit of 16 MiB');
});

describe('a URL', () => {
  async function serve(answer) {
    const requests = [];
    const server = createServer((request, response) => {
      requests.push([request.method, request.url, request.headers.authorization]);
      answer(response, request);
    });
    return { ...(await listening(server)), requests };
  }
  const redirectTo = (location) => (response) => response.writeHead(302, { location }).end();

  test('takes one GET, and its name holds no secret', async () => {
    const { url, requests } = await serve((response) => response.end(TEXT));
    const file = await readSourceFile(`${url.replace('//', '//me:pw@')}/a.hcl?key=1`, 'job file');
    expect(file).toEqual({ name: `${url}/a.hcl`, text: TEXT });
    expect(requests).toEqual([['GET', '/a.hcl?key=1', `Basic ${btoa('me:pw')}`]]);
  });

  test('follows a redirect, without handing the password on', async () => {
    const other = await serve((response) => response.end(TEXT));
    const { url } = await serve(redirectTo(`${other.url}/b`));
    expect(await read(url.replace('//', '//me:pw@'))).toBe(TEXT);
    expect(other.requests).toEqual([['GET', '/b', undefined]]);
  });

  test('never goes from HTTPS to HTTP', () => {
    expect(() => redirectFrom(new URL('https://127.0.0.1/a'), 'http://127.0.0.1/a')).toThrow('not HTTPS');
  });

  test.each([
    [(response) => response.writeHead(404).end('no'), /answered 404 Not Found/],
    [redirectTo('/again'), /more than 5 times/],
    [redirectTo('file:///job.hcl'), /not HTTP or HTTPS/],
    [(response) => response.writeHead(200, { 'content-length': 99 }).write('job', () => response.destroy()), /failed/],
    [(response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(17 * 2 ** 20))), /limit/],
  ])('says why it failed (%#)', async (answer, message) => {
    expect(await read((await serve(answer)).url)).toMatch(message);
  });

  test('gives up on a body that stalls', async () => {
    const body = download((await serve((response) => response.write('job'))).url, 200);
    await expect(body.next().then(() => body.next())).rejects.toThrow('within 0.2 s');
  });
});
