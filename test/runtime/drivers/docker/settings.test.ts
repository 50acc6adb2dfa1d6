import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { storedCredentials } from '../../../../src/runtime/drivers/docker/credentials.ts';
import { Engine } from '../../../../src/runtime/drivers/docker/engine.ts';
import { findDocker } from '../../../../src/runtime/drivers/docker/find-engine.ts';
import { imageName, registryOf } from '../../../../src/runtime/drivers/docker/image-name.ts';
import { systemClock } from '../../../../src/system/clock.ts';
import { temporaryFolder } from '../../../support/temporary-folder.ts';

const { signal } = new AbortController();

/** A user's home, their runtime folder `user`, and the system's `run`, all in one folder. */
function desk() {
  const HOME = temporaryFolder();
  const place = (path: string) => {
    mkdirSync(dirname(join(HOME, path)), { recursive: true });
    return join(HOME, path);
  };
  const write = (path: string, value: unknown) =>
    writeFileSync(place(path), typeof value === 'string' ? value : JSON.stringify(value), { mode: 0o755 });
  const environment = { HOME, XDG_RUNTIME_DIR: join(HOME, 'user'), PATH: `${HOME}:${process.env.PATH}` };
  return {
    write,
    environment,
    /** An engine that answers with its own path. */
    async listen(path: string) {
      const server = createServer((_, response) => response.end(JSON.stringify(path)));
      onTestFinished(() => void server.close());
      await once(server.listen(place(path)), 'listening');
      return `unix://${place(path)}`;
    },
    context(name: string, Host: string) {
      const id = createHash('sha256').update(name).digest('hex');
      write(`.docker/contexts/meta/${id}/meta.json`, { Name: name, Endpoints: { docker: { Host } } });
    },
    engine(more = {}) {
      const engine = new Engine(findDocker({ ...environment, ...more }, join(HOME, 'run')), systemClock);
      return () => engine.call('GET', '/', { signal });
    },
  };
}

describe('finding the engine', () => {
  test('DOCKER_HOST comes before DOCKER_CONTEXT, that before the current context, and that before the usual', async () => {
    const { listen, context, write, engine } = desk();
    await listen('run/docker.sock');
    for (const name of ['current', 'named']) context(name, await listen(name));
    write('.docker/config.json', { currentContext: 'current' });
    expect(await engine({ DOCKER_HOST: await listen('host'), DOCKER_CONTEXT: 'named' })()).toBe('host');
    expect(await engine({ DOCKER_CONTEXT: 'named' })()).toBe('named');
    expect(await engine()()).toBe('current');
    expect(await engine({ DOCKER_CONTEXT: 'default' })()).toBe('run/docker.sock');
    expect(await engine({ DOCKER_CONFIG: temporaryFolder() })()).toBe('run/docker.sock');
  });

  test('the first usual socket that listens is taken, even if it comes later, and is kept', async () => {
    const { listen, write, engine } = desk();
    write('.docker/config.json', '{ not JSON');
    const early = engine();
    await expect(early()).rejects.toThrow(/^Docker is not running: nothing listens at unix:.*run\/docker.sock$/);
    const leastLikelyFirst = [
      ...['run/podman/podman.sock', 'user/podman/podman.sock'],
      ...['.docker/desktop/docker.sock', '.docker/run/docker.sock', 'user/docker.sock', 'run/docker.sock'],
    ];
    for (const path of leastLikelyFirst) {
      await listen(path);
      expect([await engine()(), await early()]).toEqual([path, 'run/podman/podman.sock']);
    }
  });

  test('a context that is missing or remote is named, and no other engine is used in its place', async () => {
    const { listen, context, engine } = desk();
    await listen('run/docker.sock');
    context('remote', 'ssh://127.0.0.1');
    await expect(engine({ DOCKER_CONTEXT: 'gone' })()).rejects.toThrow(`Docker's context "gone" does not exist`);
    await expect(engine({ DOCKER_CONTEXT: 'remote' })()).rejects.toThrow('ssh://127.0.0.1, but only a unix:// socket');
  });
});

test.each([
  ['redis', 'redis:latest', 'docker.io'],
  ['team/app:1', 'team/app:1', 'docker.io'],
  ['index.docker.io/team/app@sha256:ab', 'index.docker.io/team/app@sha256:ab', 'docker.io'],
  ['https://registry.example:5000/app', 'registry.example:5000/app:latest', 'registry.example:5000'],
  ['localhost/app:1', 'localhost/app:1', 'localhost'],
])('the image %s is %s, from %s', (written, name, registry) => {
  expect([imageName(written), registryOf(name)]).toEqual([name, registry]);
});

describe('stored credentials', () => {
  test("are those of the very registry, from Docker's file and then Podman's", async () => {
    const { write, environment } = desk();
    const login = (text: string) => ({ auth: btoa(text) });
    write('.docker/config.json', {
      auths: { 'https://index.docker.io/v1/': login('hub:a:b'), 'a.example': { identitytoken: 't' } },
    });
    write('user/containers/auth.json', { auths: { 'b.example': login('pod:c'), 'docker.io': login('no:no') } });
    const registries = ['docker.io', 'a.example', 'b.example', 'a.example:5000', 'a.example.org'];
    expect(await Promise.all(registries.map((name) => storedCredentials(name, environment, signal)))).toEqual([
      { username: 'hub', password: 'a:b', serveraddress: 'https://index.docker.io/v1/' },
      { identitytoken: 't', serveraddress: 'a.example' },
      { username: 'pod', password: 'c', serveraddress: 'b.example' },
      undefined,
      undefined,
    ]);
  });

  const askStore = (script: string) => {
    const { write, environment } = desk();
    write('.docker/config.json', { credsStore: 'store', auths: { 'a.example': {} } });
    write('docker-credential-store', `#!/bin/sh\n${script}`);
    return storedCredentials('a.example', environment, signal);
  };

  test('come from the store, which may have a token or nothing', async () => {
    expect(await askStore(`echo '{"Username":"<token>","Secret":"t"}'`)).toMatchObject({ identitytoken: 't' });
    expect(await askStore('echo credentials not found in native keychain; exit 1')).toBeUndefined();
  });

  test('a store that fails is named, and what may be a secret is not repeated', async () => {
    await expect(askStore('echo locked >&2; exit 1')).rejects.toThrow(/^docker-credential-store failed: locked$/);
    await expect(askStore('echo hunter2')).rejects.toThrow(/^docker-credential-store gave an answer that is not JSON$/);
  });
});
