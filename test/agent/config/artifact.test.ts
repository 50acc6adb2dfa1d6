import { expect, test } from 'vitest';
import { readConfig } from '../../../src/agent/config.ts';
import { MINUTE, SECOND } from '../../../src/base/time.ts';
import { formatDiagnostic } from '../../../src/hcl/diagnostic.ts';
import { artifactAttributes, artifactPolicy } from '../../../src/runtime/artifacts/settings.ts';

const read = (settings) => readConfig({ name: 'agent.hcl', text: `client {\nartifact {\n${settings}\n}\n}` });
const settingsOf = async (settings) => (await read(settings)).config.machine.artifacts;

test("what is not set has Nomad's default", async () => {
  expect(await settingsOf('git_timeout = "5s"')).toMatchObject({
    ...{ httpTimeout: 30 * MINUTE, gitTimeout: 5 * SECOND, hgTimeout: 30 * MINUTE },
    ...{ maxDownloadBytes: 100e9, maxUnpackedBytes: 100e9, maxUnpackedFiles: 4096 },
  });
});

test.each([
  ['"1MB"', '1000000'],
  ['"1.5 KiB"', '1536'],
  ['"2g"', '2000000000'],
  ['512', '512'],
  ['"0"', String(Number.MAX_SAFE_INTEGER)],
])('http_max_size = %s is advertised as %s', async (size, bytes) => {
  expect(artifactAttributes(await settingsOf(`http_max_size = ${size}`))).toEqual({ 'artifact.http_max_size': bytes });
});

test.each([
  ['http_max_size = "lots"', 'must be a size such as'],
  ['hg_timeout = "-1s"', 'hg_timeout cannot be negative'],
  ['s3_timeout = "1m"', '"s3_timeout" has no effect here'],
])('%s draws a complaint', async (setting, complaint) => {
  expect((await read(setting)).diagnostics.map(formatDiagnostic).join()).toContain(complaint);
});

test("git and hg inherit little of the agent's environment, unless more is named", async () => {
  const settings = await settingsOf('set_environment_variables = "SSH_AUTH_SOCK, UNSET"');
  const inherited = { PATH: '/bin', https_proxy: 'proxy', SSH_AUTH_SOCK: 'socket' };
  expect(artifactPolicy(settings, { ...inherited, NOMAD_TOKEN: 'secret' }).environment).toEqual(inherited);
});
