import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { useCluster } from '../support/cluster.ts';

const cluster = useCluster();

test('a policy, a role and a token are made, used and revoked by name', async () => {
  const typo = await cluster.cli(
    'acl',
    'policy',
    'apply',
    'reader',
    cluster.file('node { polcy = "read" }', 'typo.hcl'),
  );
  expect(typo).toMatchObject({ code: 1, stderr: expect.stringMatching(/typo\.hcl:1,8-13.*\^{5}.*"policy"\?/s) });

  await cluster.ok('acl', 'policy', 'apply', 'reader', cluster.file('node { policy = "read" }', 'reader.hcl'));
  await cluster.ok('acl', 'role', 'create', '-name', 'support', '-policy', 'reader');
  const made = await cluster.cli(
    ...'acl token create -name pager -role-name support -policy raeder -ttl 8h -json'.split(' '),
  );
  expect(made.stderr).toContain('There is no policy "raeder". Did you mean "reader"?');
  const { SecretID } = JSON.parse(made.stdout);

  expect(await cluster.ok('acl', 'token', 'update', '-policy', 'reader', 'pager')).toMatch(
    /Policies += \[reader].*support/s,
  );
  expect(await cluster.ok('acl', 'policy', 'self', '-token', SecretID)).toMatch(/^reader /m);
  await cluster.ok('acl', 'token', 'delete', 'pager');
  const revoked = await cluster.cli('acl', 'token', 'self', '-token', SecretID);
  expect(revoked).toMatchObject({ code: 1, stderr: expect.stringContaining('no token with this secret') });
  expect(revoked.text + readFileSync(cluster.home.logFile, 'utf8')).not.toContain(SecretID);
});
