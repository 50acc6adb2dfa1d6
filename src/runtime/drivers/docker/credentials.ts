import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { messageOf, systemCodeOf } from '../../../base/errors.ts';
import { DOCKER_HUB, registryAt } from './image-name.ts';
import { dockerConfigFolder, type Environment, readSettings } from './settings-files.ts';

/** What `docker login` files Docker Hub's credentials under. */
const HUB_ADDRESS = 'https://index.docker.io/v1/';
/** A helper may be asking its user to unlock a keychain. */
const HELPER_TIMEOUT_MS = 60_000;

/** In the engine's words. */
export interface Credentials {
  readonly username?: string | undefined;
  readonly password?: string | undefined;
  readonly identitytoken?: string | undefined;
  readonly serveraddress: string;
}

interface LoginFile {
  readonly auths?: Readonly<Record<string, Omit<Credentials, 'serveraddress'> & { readonly auth?: string }>>;
  readonly credHelpers?: Readonly<Record<string, string>>;
  readonly credsStore?: string;
}

export const addressOfRegistry = (registry: string): string => (registry === DOCKER_HUB ? HUB_ADDRESS : registry);

/** What `docker login` or `podman login` has kept for a registry. Throws if a credential helper fails. */
export async function storedCredentials(
  registry: string,
  environment: Environment,
  signal: AbortSignal,
): Promise<Credentials | undefined> {
  const serveraddress = addressOfRegistry(registry);
  const entryIn = <Entry>(table: Readonly<Record<string, Entry>> | undefined): Entry | undefined =>
    Object.entries(table ?? {}).find(([address]) => registryAt(address) === registry)?.[1];
  for (const path of loginFiles(environment)) {
    const { auths, credHelpers, credsStore } = readSettings<LoginFile>(path) ?? {};
    const helper = entryIn(credHelpers) ?? credsStore;
    const fromHelper = helper && (await askHelper(helper, serveraddress, environment, signal));
    if (fromHelper) return fromHelper;
    const { auth = '', ...entry } = entryIn(auths) ?? {};
    const [, username = entry.username, password = entry.password] =
      /^([^:]*):(.*)$/s.exec(Buffer.from(auth, 'base64').toString()) ?? [];
    const { identitytoken } = entry;
    if (username || identitytoken) return { username, password, identitytoken, serveraddress };
  }
  return undefined;
}

function loginFiles(environment: Environment): string[] {
  const { REGISTRY_AUTH_FILE, XDG_RUNTIME_DIR } = environment;
  const folder = dockerConfigFolder(environment);
  const ofPodman = REGISTRY_AUTH_FILE || (XDG_RUNTIME_DIR && join(XDG_RUNTIME_DIR, 'containers/auth.json'));
  return [folder && join(folder, 'config.json'), ofPodman].flatMap((path) => path || []);
}

function askHelper(
  helper: string,
  serveraddress: string,
  env: Environment,
  signal: AbortSignal,
): Promise<Credentials | undefined> {
  const program = `docker-credential-${helper}`;
  return new Promise((resolve, reject) => {
    const fail = (cause: string): void => reject(new Error(`${program} ${cause}`));
    const child = execFile(program, ['get'], { env, signal, timeout: HELPER_TIMEOUT_MS }, (error, stdout, stderr) => {
      if (error && /credentials not found/i.test(stdout + stderr)) return resolve(undefined);
      if (systemCodeOf(error) === 'ENOENT') return fail("is not on the agent's PATH");
      if (error?.killed) return fail('did not answer');
      if (error) return fail(`failed: ${(stderr || stdout).trim() || messageOf(error).trim()}`);
      try {
        const { Username: username, Secret: secret } = JSON.parse(stdout);
        if (!secret) resolve(undefined);
        else if (username === '<token>') resolve({ identitytoken: secret, serveraddress });
        else resolve({ username, password: secret, serveraddress });
      } catch {
        // The parser's message would quote the answer, which may hold the secret.
        fail('gave an answer that is not JSON');
      }
    });
    child.stdin?.on('error', () => {}).end(serveraddress);
  });
}
