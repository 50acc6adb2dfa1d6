import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageWithoutPath, UserError } from '../../base/errors.ts';
import { VERSION } from '../../base/version.ts';
import { type Finding, fine, lacking, type MachineSurvey } from '../../model/cluster/checkup.ts';
import type { Home } from '../../model/cluster/home.ts';
import { type AgentStatus, type Dormancy, LOCAL_ROUTES } from '../../model/cluster/local-cluster.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import type { Api, Query } from '../api/api.ts';
import { connectionAdvice } from '../api/api-failures.ts';
import { assertPrivate, unusableHome } from './home.ts';
import { dormancyOf, socketApi } from './local-cluster.ts';
import { isListening } from './start-agent.ts';

const PATIENCE_MS = 5000;

const DORMANT: Readonly<Record<Dormancy, string>> = {
  absent: 'None yet. The first command that needs one starts it',
  down: 'Down, until "nomadish cluster up"',
  unattended: 'Not running, though its tasks may be. The next command starts it',
};

/** An expected failure is what the check found. */
export function failedCheck(Name: string, error: unknown): Finding {
  if (!(error instanceof UserError)) throw error;
  return { Name, Status: 'broken', Detail: [error.message, error.why].filter(Boolean).join('\n'), Remedy: error.next };
}

const finding = (name: string, check: () => Promise<Finding>): Promise<Finding> =>
  check().catch((error: unknown) => failedCheck(name, error));

/** The folder itself or, if it is yet to be made, the one that it would be made in. */
export const nearestExisting = (folder: string): string =>
  existsSync(folder) ? folder : nearestExisting(dirname(folder));

export const checkHome = (home: Home): Promise<Finding> =>
  finding('home', async () => {
    const nearest = nearestExisting(home.folder);
    try {
      if (!statSync(nearest).isDirectory()) throw new Error('not a folder');
      accessSync(nearest, constants.W_OK | constants.X_OK);
    } catch (cause) {
      throw unusableHome(home, new Error(`${nearest}: ${messageWithoutPath(cause)}`));
    }
    assertPrivate(home);
    return fine('home', nearest === home.folder ? home.folder : `${home.folder} (not made yet)`);
  });

/** An agent looks for most things only as it starts, so it may lack what `survey` has found since. */
export const checkAgent = (home: Home, survey: MachineSurvey): Promise<Finding> =>
  finding('agent', async () => {
    if (!(await isListening(home))) return fine('agent', DORMANT[dormancyOf(home)]);
    const api = socketApi(home);
    const next = 'See its log with: nomadish cluster logs';
    const { Pid, Version, Address, Warning } = await promptly<AgentStatus>(api, `${LOCAL_ROUTES}/agent`, next);
    const unseen = driversUnseenBy(await promptly<NodeStub[]>(api, '/v1/nodes', next), survey);
    const running = `Version ${Version} at ${Address}, as process ${Pid}`;
    const restart = `Restart it, and leave its tasks running, with: kill ${Pid} && nomadish cluster up`;
    if (Version !== VERSION) return lacking('agent', `${running}, but this command is ${VERSION}`, restart);
    if (unseen.length > 0) return lacking('agent', `${running}, has not found ${unseen.join(', ')}`, restart);
    return Warning ? lacking('agent', `${running}\n${Warning}`, 'See docs/security.md.') : fine('agent', running);
  });

function driversUnseenBy(nodes: readonly NodeStub[], { drivers }: MachineSurvey): string[] {
  const ready = nodes.filter(({ Status }) => Status === 'ready');
  const isUnseen = (name: string): boolean => ready.length > 0 && !ready.some((node) => node.Drivers?.[name]?.Healthy);
  return Object.entries(drivers).flatMap(([name, { state }]) => (state === 'healthy' && isUnseen(name) ? name : []));
}

/** `connect` may throw, as it does for a mistyped address. */
export const checkAddress = (label: 'NOMAD_ADDR' | 'context', connect: () => Api): Promise<Finding> =>
  finding(label, async () => {
    const api = connect();
    const { name } = api.endpoint;
    // Unlike the leader's address, this needs a token where there are ACLs.
    await promptly(api, '/v1/jobs', connectionAdvice(api.endpoint), { per_page: 1 });
    return fine(label, `${name} answers. Commands go there, and not to the local cluster`);
  });

async function promptly<Value>(api: Api, path: string, next: string, query?: Query): Promise<Value> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  return api.get<Value>(path, query, signal).catch((error: unknown) => {
    if (!signal.aborted) throw error;
    throw new UserError(`No answer from ${api.endpoint.name} in ${PATIENCE_MS / 1000} s.`, {
      code: 'unavailable',
      next,
    });
  });
}
