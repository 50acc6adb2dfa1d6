import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { shellTask, TestCluster, template } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { lacks } from '../support/skipping.ts';
import { testVault } from '../support/vault.ts';

const POLICY = `
  path "secret/*"    { capabilities = ["read", "list"] }
  path "one/*"       { capabilities = ["read"] }
  path "pki/issue/*" { capabilities = ["update"] }`;

const ROLES = {
  workloads: { token_period: '1h' },
  brief: { token_period: '4s' },
  mortal: { token_ttl: '3s', token_max_ttl: '3s', token_type: 'batch' },
  payments: { bound_claims: { nomad_job_id: 'payments' } },
};

describe.skipIf(lacks('vault'))('with a real Vault', () => {
  let [cluster, vault, early] = [];

  /** The task notes its token and its template's text at each start, and each SIGHUP. */
  async function submitted(id: string, blocks: string, changes = {}) {
    const script = `trap 'echo hup >>seen' HUP; echo $VAULT_TOKEN $GIVEN $(cat local/out) >>seen; while :; do sleep 0.1; done`;
    const JobHCL = `job "${id}" {
      group "app" {
        restart { attempts = 0 }
        ${shellTask('main', script, blocks)}
      }
    }`;
    const Job = await cluster.api.put('/v1/jobs/parse', { JobHCL });
    await cluster.api.put('/v1/jobs', { Job: { ...Job, ...changes } });
    const current = async () => (await cluster.allocations(id))[0];
    await eventually(async () => expect(await current()).toBeDefined());
    const folder = join(cluster.home.allocationsFolder, (await current()).ID, 'main');
    const file = (name: string) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : '');
    const lines = () => file('seen').split('\n').slice(0, -1);
    const messages = async () =>
      (await current()).TaskStates?.main.Events.map((each) => each.DisplayMessage).join('\n');
    return {
      file,
      lines,
      messages,
      says: (pattern: RegExp) => eventually(async () => expect(await messages()).toMatch(pattern)),
      async line(at: number) {
        await eventually(async () => expect(lines()[at], await messages()).toBeDefined());
        const [token, ...words] = lines()[at].split(' ');
        return { token, text: words.join(' ') };
      },
    };
  }

  const lookUp = async (token: string) => (await vault.call('auth/token/lookup-self', undefined, token)).data;

  beforeAll(async () => {
    [cluster, vault] = [new TestCluster(), await testVault()];
    mkdirSync(cluster.home.folder, { mode: 0o700 });
    writeFileSync(cluster.home.configFile, `vault { address = "${vault.address}" }`);
    await cluster.ok('cluster', 'up');
    early = await submitted('early', 'vault {}');
    await early.says(/cannot reach Vault/);
    await vault.start(cluster.folder);

    const { Address } = await cluster.api.get('/v1/nomadish/agent');
    await vault.call('sys/policies/acl/tasks', { policy: POLICY });
    await vault.call('sys/auth/jwt-nomad', { type: 'jwt' });
    await vault.call('auth/jwt-nomad/config', {
      jwks_url: `${Address}/.well-known/jwks.json`,
      default_role: 'workloads',
    });
    const role = { role_type: 'jwt', bound_audiences: 'vault.io', user_claim: 'nomad_job_id', token_policies: 'tasks' };
    for (const [name, more] of Object.entries(ROLES))
      await vault.call(`auth/jwt-nomad/role/${name}`, { ...role, ...more });
    await vault.call('sys/mounts/one', { type: 'kv', options: { version: '1' } });
    await vault.call('sys/mounts/pki', { type: 'pki' });
    await vault.call('pki/root/generate/internal', { common_name: 'root', key_type: 'ec', ttl: '24h' });
    await vault.call('pki/roles/web', { allow_any_name: true, key_type: 'ec', ttl: '1h' });
    await vault.call('one/db', { user: 'app' });
    await vault.call('secret/data/db', { data: { password: 'old' } });
    await vault.call('secret/data/db', { data: { password: 'new', port: 12345678901 } });
  });

  afterAll(async () => {
    await cluster.destroy();
    vault.stop();
  });

  test('a task is placed while Vault is away, and says what it waits for', async () => {
    expect(await early.messages()).toMatch(/Vault: cannot log in .*: cannot reach Vault at http:.*; trying again/);
  });

  test.concurrent('a task logs in as itself, and reads both versions of KV', async () => {
    const task = await submitted(
      'reader',
      `vault {}
      secret "db" {
        provider = "vault"
        path     = "secret/db"
        config { engine = "kv_v2" }
      }
      env {
        GIVEN = "\${secret.db.password}"
        TYPO  = "\${secret.db.pasword}"
      }
      ${template(`{{ with secret "one/db" }}{{ .Data.user }}{{ end }}
        {{ with secret "secret/db" }}{{ .Data.data.port }} {{ .Data.metadata.version }}{{ end }}
        {{ with secret "secret/data/db?version=1" }}{{ .Data.data.password }}{{ end }}
        {{ range secrets "secret/" }}{{ . }}{{ end }}`)}`,
    );
    const { token, text } = await task.line(0);
    expect(text).toBe('new app 12345678901 2 old db');
    expect(task.file('secrets/vault_token')).toBe(token);
    expect(await task.messages()).not.toContain('Missing');
    await task.says(/No secret supplies \S+pasword\S+ Did you mean "secret.db.password"/);
    expect(await lookUp(token)).toMatchObject({ display_name: 'jwt-nomad-reader', policies: ['default', 'tasks'] });
  });

  test.concurrent("a job gets no other job's role by naming it, or by claiming to be its child", async () => {
    const task = await submitted('other', 'vault { role = "payments" }', { Name: 'payments', ParentID: 'payments' });
    await task.says(/role "payments": Vault answered 400: .*"nomad_job_id" does not match/);
    expect(task.lines()).toEqual([]);
    await (await submitted('payments', 'vault { role = "payments" }')).line(0);
  });

  test.concurrent("a task keeps its token while it waits for a secret, and follows the secret's change", async () => {
    const task = await submitted(
      'late',
      `vault { role = "brief" }\n${template('{{ (secret "one/late").Data.item }}')}`,
    );
    await task.says(/Missing: Vault secret "one\/late" \(Vault has nothing there\)/);
    const token = task.file('secrets/vault_token');
    await eventually(async () => expect(await lookUp(token)).toHaveProperty('last_renewal'));
    await vault.call('one/late', { item: 'first', ttl: '1s' });
    expect((await task.line(0)).text).toBe('first');
    await vault.call('one/late', { item: 'second' });
    expect((await task.line(1)).text).toBe('second');
  });

  test.concurrent('a task is told of a secret that it may not read', async () => {
    const task = await submitted('denied', `vault {}\n${template('{{ secret "sys/mounts" }}')}`);
    await task.says(/Missing: Vault secret "sys\/mounts" \(Vault answered 403: .*permission denied/);
  });

  test.concurrent('a token is renewed in silence, and one that was revoked is replaced with a restart', async () => {
    const task = await submitted('renewed', 'vault { role = "brief" }');
    const { token } = await task.line(0);
    await eventually(async () => expect(await lookUp(token)).toHaveProperty('last_renewal'));
    expect(task.lines()).toEqual([token]);
    await vault.call('auth/token/revoke', { token });
    expect((await task.line(1)).token).not.toBe(token);
    await task.says(/Vault: new Vault token acquired/);
  });

  test.concurrent('a token that cannot be renewed is replaced in its file, with the signal asked for', async () => {
    const task = await submitted('signalled', 'vault {\nrole = "mortal"\nchange_mode = "signal"\nenv = false\n}');
    expect((await task.line(0)).token).toBe('');
    const first = task.file('secrets/vault_token');
    await eventually(() => expect(task.file('secrets/vault_token')).not.toBe(first));
    expect((await task.line(1)).token).toBe('hup');
  });

  test('the next agent carries on with the same token and certificate', async () => {
    const text = '{{ (secret "one/kept").Data.item }} {{ (pkiCert "pki/issue/web" "common_name=web").Cert | md5sum }}';
    await vault.call('one/kept', { item: 'first', ttl: '1s' });
    const task = await submitted('kept', `vault {}\n${template(text)}`);
    const before = await task.line(0);
    await cluster.crash();
    await vault.call('one/kept', { item: 'second' });
    await cluster.ok('cluster', 'up');
    expect(await task.line(1)).toEqual({ token: before.token, text: before.text.replace('first', 'second') });
  });
});
