import { constants, generateKeyPairSync, publicEncrypt } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareSync } from 'bcryptjs';
import { describe, expect, test } from 'vitest';
import { machineHost } from '../../src/cli/jobs/machine-host.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { messagesOf, resultOf } from './reading.ts';

describe('encodings, hashes, networks and dates', () => {
  test.each([
    ['[base64encode("é"), base64decode("w6\\nk=")]', ['w6k=', 'é']],
    ['urlencode("a b~*é/")', 'a+b~%2A%C3%A9%2F'],
    ['csvdecode("a,b\\r\\n\\n\\"x\\"\\"y\\",\\" z\\nw\\"")', [{ a: 'x"y', b: ' z\nw' }]],
    ['[md5("é"), sha1(1)]', ['66ddcd97cfdeabb2f6fb8a999b4bc76f', '356a192b7913b04c54574d18c28d46e6395428ab']],
    ['[substr(sha256(""), 0, 8), substr(sha512("a"), 0, 8)]', ['e3b0c442', '1f40fc92']],
    ['uuidv5("dns", "a")', '4f3f2898-69e3-5a0d-820a-c4e87987dbce'],
    ['[cidrhost("10.12.127.0/20", 268), cidrhost("10.0.0.0/24", -1)]', ['10.12.113.12', '10.0.0.255']],
    ['[cidrnetmask("172.16.0.0/12"), cidrsubnet("fd00::/56", 16, 162)]', ['255.240.0.0', 'fd00::a200:0:0:0/72']],
    ['cidrsubnets("10.1.0.0/16", 4, 8, 4)', ['10.1.0.0/20', '10.1.16.0/24', '10.1.32.0/20']],
    [
      `formatdate("EEE D MMM YY, H 'o''clock' aa ZZZ", "2018-01-02T00:02:03-08:30")`,
      "Tue 2 Jan 18, 12 o'clock am -0830",
    ],
    ['timeadd("2017-11-22T00:00:00.9+01:00", "-25h100ms")', '2017-11-20T23:00:00+01:00'],
    ['yamlencode(1)', '1\n...\n'],
    [
      'yamlencode({a = [[1], {b = []}], c = " x\\ny", d = "😀"})',
      '"a":\n- - 1\n- "b": []\n"c": |2-\n   x\n  y\n"d": "\\U0001F600"\n',
    ],
    [`yamlencode("${'x'.repeat(80)}  y")`, `"${'x'.repeat(80)}\n  \\ y"\n`],
    [`yamldecode("[on, 010, 0x1F, 1_0, ~, '1', 2001-1-2]")`, [true, 10, 31, '1_0', null, '1', '2001-01-02T00:00:00Z']],
    ['yamldecode("a: &x {k: 1}\\nb: {k: 0, <<: *x}")', { a: { k: 1 }, b: { k: 1 } }],
    ['[concat(compact([]), range(1)), lookup(convert({}, map(string)), "a", 1)]', [['0'], '1']],
  ])('%s', (expression, result) => {
    expect(resultOf(expression)).toEqual(result);
  });

  test.each([
    ['base64decode("w6k")', 'not valid Base64'],
    ['base64decode("/w==")', 'not valid UTF-8'],
    ['csvdecode("a,b\\n1")', 'record 2 has 1 fields'],
    ['uuidv5("x", "a")', 'the namespace must be a UUID'],
    ['bcrypt("a", 31)', '14 at most'],
    ['cidrhost("10.0.0.0/24", 256)', 'no host numbered 256'],
    ['cidrsubnets("10.1.0.0/16", 1, 1, 1)', 'no room left for subnet 3'],
    ['formatdate("D", "2018-02-30T13:02:03Z")', 'RFC 3339'],
    ['formatdate("YYY", "2018-02-03T13:02:03Z")', '"YYY" is not one of'],
    ['yamldecode("&a [*a]")', 'refers to no anchor'],
    ['yamldecode(replace(format("%999s", ""), " ", "["))', 'levels deep'],
    ['regex_replace(format("%100000s", ""), " *x| ", "")', 'Expansion too large'],
    ['file("a.txt")', 'disabled here'],
  ])('%s is refused', (expression, message) => {
    expect(messagesOf(`x = ${expression}`)).toContain(message);
  });

  test('bcrypt salts each hash', () => {
    const [first, second] = resultOf('[bcrypt("a", 4), bcrypt("a", 4)]', { host: machineHost() });
    expect([compareSync('a', first), first.slice(0, 7), first === second]).toEqual([true, '$2a$04$', false]);
  });

  test('rsadecrypt undoes PKCS #1 encryption', () => {
    const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
    const sealed = publicEncrypt({ key: publicKey, padding: constants.RSA_PKCS1_PADDING }, Buffer.from('secret'));
    const pem = JSON.stringify(privateKey.export({ type: 'pkcs1', format: 'pem' }));
    expect(resultOf(`rsadecrypt("${sealed.toString('base64')}", ${pem})`)).toBe('secret');
    expect(messagesOf(`x = rsadecrypt("AAAA", ${pem})`)).toContain('does not decrypt');
  });
});

test('the file functions start at the working folder', () => {
  const folder = temporaryFolder();
  mkdirSync(join(folder, 'd'));
  writeFileSync(join(folder, 'a.txt'), 'é ${x}');
  writeFileSync(join(folder, 'd/b.bin'), Buffer.from([0xff]));
  const options = { host: machineHost(folder) };
  expect(resultOf('[file("a.txt"), filebase64("d/b.bin"), fileexists("no")]', options)).toEqual([
    'é ${x}',
    '/w==',
    false,
  ]);
  expect(resultOf('[fileset(".", "**/*.{txt,bin}"), fileset("d", "../?.txt")]', options)).toEqual([
    ['a.txt', 'd/b.bin'],
    ['../a.txt'],
  ]);
  expect(resultOf('[abspath("x/../y"), basename("a/b/"), dirname("a/b/")]', options)).toEqual([
    join(folder, 'y'),
    'b',
    'a/b',
  ]);
  expect(messagesOf('x = file("b.txt")', options)).toContain('no file exists at b.txt');
  expect(messagesOf('x = file("d/b.bin")', options)).toContain('not valid UTF-8');
  expect(messagesOf('x = file("d")', options)).toContain('not a regular file');
});
