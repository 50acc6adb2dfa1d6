import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shellTask, template, useCluster } from '../support/cluster.ts';

const cluster = useCluster();

const IDLE = 'while :; do sleep 0.02; done';

const job = (id: string, script: string, blocks: string, group = 'restart { attempts = 0 }') => `
  job "${id}" {
    group "app" {
      ${group}
      reschedule {
        attempts  = 0
        unlimited = false
      }
      ${shellTask('main', script, blocks)}
    }
  }`;

const itemOf = (id: string) => `{{ with nomadVar "nomad/jobs/${id}" }}{{ .item }}{{ end }}`;
const put = (id: string, item: string) => cluster.api.put(`/v1/var/nomad/jobs/${id}`, { Items: { item } });

const outputIn = (logs: string) =>
  readdirSync(logs)
    .filter((name) => name.startsWith('main.stdout.'))
    .map((name) => readFileSync(join(logs, name), 'utf8'))
    .join('');

async function submitted(id: string, ...parts) {
  await cluster.submit(job(id, ...parts));
  const current = async () => (await cluster.allocations(id))[0];
  await expect.poll(current).toBeDefined();
  const folder = join(cluster.home.allocationsFolder, (await current()).ID);
  const state = async () => (await current()).TaskStates?.main;
  return {
    path: (name: string) => join(folder, 'main', name),
    state,
    status: async () => (await current()).ClientStatus,
    messages: async () => (await state())?.Events.map(({ DisplayMessage }) => DisplayMessage).join('\n'),
    prints: (text: string) => expect.poll(() => outputIn(join(folder, 'alloc/logs'))).toBe(text),
  };
}

test('with no Vault, a vault block and its secrets are served from variables', async () => {
  const blocks = `
    vault {}
    secret "db" {
      provider = "vault"
      path     = "secret/data/db"
      config { engine = "kv_v2" }
    }
    secret "own" {
      provider = "nomad"
      path     = "nomad/jobs/\${NOMAD_JOB_ID}"
    }
    env { WHO = "\${secret.db.user}" }
    ${template('KEY={{ with secret "kv/data/app.example" }}{{ .Data.data.key }}{{ end }}', 'env = true')}`;
  const script = `echo "$WHO \${secret.own.item} $KEY $VAULT_TOKEN $(cat secrets/vault_token) $(env | grep -c ^secret)"`;
  await put('stand-in', 'mine');
  const task = await submitted('stand-in', `${script}; ${IDLE}`, blocks);
  await expect.poll(task.messages).toMatch(/Supply with: nomadish var put vault\/secret\/db user=VALUE$/);
  await cluster.api.put('/v1/var/vault/secret/db', { Items: { user: 'app' } });
  await expect.poll(task.messages).toMatch(/Supply with: nomadish var put vault\/kv\/app~2eexample key=VALUE$/);
  await cluster.ok('var', 'put', 'vault/kv/app~2eexample', 'key=1');
  const line = (key: number) => `app mine ${key} nomadish-built-in nomadish-built-in 0\n`;
  await task.prints(line(1));
  await cluster.api.put('/v1/var/vault/kv/app~2eexample', { Items: { key: '2' } });
  await task.prints(line(1) + line(2));
});

test('a task waits for a variable, says how to supply it, and restarts when it changes', async () => {
  const task = await submitted('waits', `echo "$COLOUR"; ${IDLE}`, template(`COLOUR=${itemOf('waits')}`, 'env = true'));
  await expect
    .poll(task.messages)
    .toMatch(/Missing: variable "nomad\/jobs\/waits".*nomadish var put nomad\/jobs\/waits/);
  expect(await cluster.ok('alloc', 'status', 'waits')).toContain('nomadish var put nomad/jobs/waits');
  expect(await cluster.ok('job', 'status', 'waits')).toMatch(/Held Up\n.*task "main": Missing: variable/);
  await put('waits', 'red');
  await task.prints('red\n');
  await put('waits', 'blue');
  await task.prints('red\nblue\n');
  expect(await task.messages()).toContain('Template with change_mode restart re-rendered');
});

test('a change signals, runs a script, or only rewrites the file, and `once` ignores it', async () => {
  await put('modes', 'one');
  const data = itemOf('modes');
  const script = 'change_script {\n command = "/bin/sh"\n args = ["-c", "cp local/script local/copy"]\n }';
  const task = await submitted(
    'modes',
    `trap 'cat local/signal; echo' HUP; echo up; ${IDLE}`,
    template(data, 'change_mode = "signal"\n change_signal = "SIGHUP"', 'local/signal') +
      template(data, `change_mode = "script"\n ${script}`, 'local/script') +
      template(
        data.replace(/{{/g, '[[').replace(/}}/g, ']]'),
        'change_mode = "noop"\n perms = "600"\n left_delimiter = "[["\n right_delimiter = "]]"',
        '${NOMAD_SECRETS_DIR}/deep/noop',
      ) +
      template(data, 'once = true', 'local/once'),
  );
  await task.prints('up\n');
  await put('modes', 'two');
  await task.prints('up\ntwo\n');
  await expect.poll(task.messages).toContain('Template successfully ran script /bin/sh');
  const contents = ['local/copy', 'secrets/deep/noop', 'local/once'].map((name) =>
    readFileSync(task.path(name), 'utf8'),
  );
  expect(contents).toEqual(['two', 'two', 'one']);
  expect(statSync(task.path('secrets/deep/noop')).mode & 0o777).toBe(0o600);
  expect(await task.state()).toMatchObject({ Restarts: 0 });
});

test('a change script that fails can fail the task', async () => {
  await put('script', 'one');
  const script =
    'change_script {\n command = "/bin/sh"\n args = ["-c", "echo bad config; exit 3"]\n fail_on_error = true\n }';
  const task = await submitted(
    'script',
    `echo up; ${IDLE}`,
    template(itemOf('script'), `change_mode = "script"\n ${script}`),
  );
  await task.prints('up\n');
  await put('script', 'two');
  await expect.poll(task.status).toBe('failed');
  expect(await task.messages()).toContain('exited with code 3: bad config');
});

test('a template follows services, and the file of another template', async () => {
  const task = await submitted(
    'follows',
    `cat local/second; echo; ${IDLE}`,
    template('{{ range nomadService "db" }}{{ .Name }}{{ end }}', 'change_mode = "noop"', 'local/first') +
      template('[{{ file "local/first" }}]', '', 'local/second'),
  );
  await task.prints('[]\n');
  await cluster.submit(job('db', IDLE, 'service {\n name = "db"\n provider = "nomad"\n }'));
  await task.prints('[]\n[db]\n');
});

test('a render that fails follows the restart policy, and its event shows no value', async () => {
  await put('fails', 'NOMAD_DC');
  const data = '{{ with nomadVar "nomad/jobs/fails" }}{{ .item.Value | mustEnv }}{{ end }}';
  const task = await submitted(
    'fails',
    `echo up; ${IDLE}`,
    template(data),
    'restart {\n attempts = 1\n delay = "1ms"\n }',
  );
  await task.prints('up\n');
  await put('fails', 'hunter2');
  await expect.poll(task.status).toBe('failed');
  expect(await task.state()).toMatchObject({ Restarts: 1 });
  expect(await task.messages()).toMatch(/template "local\/out" failed at line 1: mustEnv.*\[redacted]/);
  expect(await task.messages()).not.toContain('hunter2');
});

test('templates neither read nor write outside the allocation', async () => {
  const outside = join(cluster.folder, 'outside');
  writeFileSync(outside, 'private');
  const plant = shellTask(
    'plant',
    `ln -s ${cluster.folder} "$NOMAD_ALLOC_DIR/link"`,
    'lifecycle { hook = "prestart" }',
  );
  const attempts = {
    climbs: template('{{ file "../../../../outside" }}'),
    reads: template('{{ file "../alloc/link/outside" }}'),
    writes: template('overwritten', '', '../alloc/link/outside'),
    sources: 'template {\n source = "../alloc/link/outside"\n destination = "local/out"\n }',
  };
  const refused = async ([id, block]) => {
    const task = await submitted(id, 'cat local/out', block, `restart { attempts = 0 }\n ${plant}`);
    await expect.poll(task.status).toBe('failed');
    expect(await task.messages()).toContain('leads outside');
  };
  await Promise.all(Object.entries(attempts).map(refused));
  expect(readFileSync(outside, 'utf8')).toBe('private');
});

test('a new agent renders nothing anew for nothing, and goes on following', async () => {
  await put('crash', 'one');
  const task = await submitted(
    'crash',
    `echo "$ITEM"; ${IDLE}`,
    template('{{ timestamp "15:04:05.000000" }}', '', 'local/stamp') +
      template(`ITEM=${itemOf('crash')}`, 'env = true'),
  );
  await task.prints('one\n');
  const stamp = readFileSync(task.path('local/stamp'), 'utf8');
  await cluster.crash();
  await cluster.ok('cluster', 'up');
  await put('crash', 'two');
  await task.prints('one\ntwo\n');
  expect(readFileSync(task.path('local/stamp'), 'utf8')).toBe(stamp);
  expect(await task.state()).toMatchObject({ Restarts: 1 });
});

test('with no Consul, a template waits for a key, and follows the catalog', async () => {
  const text = '{{ key "/shop/motd.txt" }}:{{ range service "live.shop-db" }} {{ .Name }}@{{ .Address }}{{ end }}\n';
  const task = await submitted('consumer', `cat local/out; ${IDLE}`, template(text));
  const command = 'nomadish var put consul/shop/motd~2etxt value=VALUE';
  await expect
    .poll(task.messages)
    .toContain(`Missing: Consul key "shop/motd.txt", for local/out. Supply with: ${command}`);
  expect((await cluster.cli('job', 'explain', 'consumer')).stdout).toContain(`  ${command}\n`);
  await cluster.ok(...command.split(' ').slice(1));
  await task.prints('VALUE:\n');
  const service = `
    service {
      name    = "shop-db"
      tags    = ["live"]
      address = "db.test"
    }`;
  await cluster.submit(job('shop-db', IDLE, service));
  await task.prints('VALUE:\nVALUE: shop-db@db.test\n');
});
