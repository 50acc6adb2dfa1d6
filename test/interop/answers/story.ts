// The steps that both agents are taken through. Each waits until things have settled before it reads.
import { expect } from 'vitest';
import { job, quickUpdate, sleeper } from '../support/jobs.ts';
import { doomed, web } from './jobs.ts';
import type { Witness } from './witness.ts';

const NO_SUCH_ID = '00000000-0000-0000-0000-000000000001';

/** Names the evaluation that a write has made, and waits for it. */
async function evaluated(agent: Witness, { EvalID }, name: string) {
  agent.name(EvalID, `evaluation of ${name}`);
  if (EvalID) await agent.until(`evaluation/${EvalID}`, { Status: 'complete' });
  return EvalID;
}

async function run(agent: Witness, JobHCL: string, as: string) {
  const Job = await agent.write('PUT jobs/parse', { JobHCL }, as);
  const Submission = { Source: JobHCL, Format: 'hcl2' };
  return evaluated(agent, await agent.write('PUT jobs', { Job, Submission }, as), as);
}

/** Waits until the job has exactly these allocations, oldest first, and names them and its deployments. */
async function allocations(agent: Witness, jobId: string, ...statuses: string[]) {
  const path = `job/${encodeURIComponent(jobId)}`;
  const list = async () => (await agent.peek(`${path}/allocations`)).sort((a, b) => a.CreateIndex - b.CreateIndex);
  await expect.poll(async () => (await list()).map(({ ClientStatus }) => ClientStatus)).toEqual(statuses);
  const name = agent.named(jobId);
  for (const { ID, JobVersion } of await agent.peek(`${path}/deployments`))
    agent.name(ID, `${name} deployment ${JobVersion}`);
  const ids = (await list()).map(({ ID }) => ID);
  for (const [age, id] of ids.entries()) {
    agent.name(id, `${name} allocation ${age}`);
    for (const { Value } of (await agent.peek(`allocation/${id}`)).AllocatedResources.Shared.Ports ?? [])
      agent.name(Value, `port of ${name} allocation ${age}`);
  }
  return ids;
}

async function deployed(agent: Witness, jobId: string, JobVersion: number) {
  await agent.until(`job/${jobId}/deployment`, { JobVersion, Status: 'successful' });
  await agent.until(`job/${jobId}`, { Stable: true });
  await expect.poll(() => agent.peek('evaluations?status=pending')).toEqual([]);
}

const nodeOf = async (agent: Witness) => (await agent.peek('nodes'))[0].ID;

const CHAPTERS: Record<string, (agent: Witness) => Promise<void>> = {
  async empty(agent) {
    const node = await nodeOf(agent);
    agent.name(node, 'node');
    await agent.read('jobs', 'allocations', 'evaluations', 'deployments', 'services', 'vars', 'namespaces');
    await agent.read('acl/policies', 'acl/roles', 'node/pools', `node/${node}/allocations`, 'scaling/policies');
    await agent.read('volumes?type=host', 'volumes?type=csi', 'volumes/claims', 'plugins?type=csi', 'service/none');
  },

  async missing(agent) {
    for (const part of ['', '/summary', '/versions', '/allocations', '/evaluations', '/deployments', '/deployment'])
      await agent.read(`job/none${part}`);
    for (const part of ['/scale', '/services', '/actions', '/submission?version=0'])
      await agent.read(`job/none${part}`);
    for (const kind of ['allocation', 'evaluation', 'deployment', 'node', 'volume/host', 'acl/token', 'acl/role'])
      await agent.read(`${kind}/${NO_SUCH_ID}`);
    for (const kind of ['namespace', 'node/pool', 'var', 'acl/policy', 'volume/csi', 'plugin/csi'])
      await agent.read(`${kind}/none`);
    await agent.read('nothing');
    await agent.ask('DELETE job/none');
    await agent.ask('GET jobs', { token: '' });
  },

  async agent(agent) {
    await agent.read('agent/health', 'agent/members', 'agent/self', 'regions', 'status/leader', 'status/peers');
    await agent.read('/.well-known/jwks.json', '/.well-known/openid-configuration', 'metrics', 'agent/servers');
    await agent.read('operator/raft/configuration', 'operator/autopilot/health');
    const { SchedulerConfig } = await agent.ask('GET operator/scheduler/configuration');
    await agent.write('PUT operator/scheduler/configuration', { ...SchedulerConfig, SchedulerAlgorithm: 'spread' });
    await agent.ask('GET operator/scheduler/configuration', { as: 'changed' });
    await agent.write('PUT operator/scheduler/configuration', SchedulerConfig, 'back');
  },

  async node(agent) {
    const node = await nodeOf(agent);
    await agent.read('nodes', 'nodes?resources=true&os=true', `node/${node}`, 'client/stats', 'client/metadata');
    await agent.write('PUT node/pools', { Name: 'gpu', Description: 'Fast', Meta: { a: 'b' } });
    await agent.write('PUT node/pool/bare', { Name: 'bare' });
    await agent.read('node/pools', 'node/pool/gpu', 'node/pool/gpu/nodes', 'node/pool/default/nodes');
    await agent.ask('DELETE node/pool/gpu');
  },

  async service(agent) {
    const Job = await agent.write('PUT jobs/parse', { JobHCL: web(1), Canonicalize: true }, 'canonical');
    await agent.write('PUT validate/job', { Job });
    const evaluation = await run(agent, web(1), 'web 1');
    await deployed(agent, 'web', 0);
    const [id] = await allocations(agent, 'web', 'running');
    const deployment = (await agent.peek('job/web/deployment')).ID;
    await agent.read('jobs', 'jobs?meta=true', 'job/web', 'job/web/submission?version=0', 'node/pool/default/jobs');
    for (const part of [
      'summary',
      'versions',
      'allocations',
      'deployments',
      'deployment',
      'scale',
      'services',
      'actions',
    ])
      await agent.read(`job/web/${part}`);
    const registrations = `filter=${encodeURIComponent('TriggeredBy == "job-register"')}`;
    await agent.read('evaluations?job=web', `evaluations?${registrations}`, `evaluations/count?${registrations}`);
    await agent.read(`evaluation/${evaluation}`, `evaluation/${evaluation}/allocations`);
    await agent.read('deployments', `deployment/${deployment}`, `deployment/allocations/${deployment}`);
    await agent.read('allocations', 'allocations?resources=true&task_states=false', `allocation/${id}`);
    await agent.read(`node/${await nodeOf(agent)}/allocations`, 'services', 'service/web', `allocation/${id}/services`);
    await agent.read(`client/allocation/${id}/checks`, `client/allocation/${id}/stats`, `allocation/${id}/checks`);
    const [policy] = await agent.ask('GET scaling/policies');
    await agent.read(`scaling/policy/${policy.ID}`, 'jobs/statuses');
    await agent.write('POST jobs/statuses', { Jobs: [{ ID: 'web' }] });
    await agent.write('PUT search', { Prefix: 'we', Context: 'all' });
    await agent.write('PUT search', { Prefix: id.slice(0, 8), Context: 'all' }, 'an id');
    await agent.write('PUT search/fuzzy', { Text: 'web', Context: 'all' });
  },

  async files(agent) {
    const [id] = await allocations(agent, 'web', 'running');
    const note = `${id}?path=server/local/note`;
    await agent.read(`client/fs/ls/${id}?path=server/local`, `client/fs/stat/${note}`, `client/fs/cat/${note}`);
    await agent.read(`client/fs/readat/${note}&offset=1&limit=3`, `client/fs/stream/${note}&follow=false`);
    await agent.read(`client/fs/stat/${id}?path=none`, `client/fs/cat/${id}?path=none`);
    for (const form of ['', '&plain=true']) await agent.read(`client/fs/logs/${id}?task=server&type=stdout${form}`);
    await agent.read(`client/allocation/${id}/gc`);
  },

  async canary(agent) {
    await agent.write('PUT job/web/plan', { Job: await agent.write('PUT jobs/parse', { JobHCL: web(2) }), Diff: true });
    await run(agent, web(2), 'web 2');
    await agent.until('job/web/deployment', { JobVersion: 1, TaskGroups: { app: { HealthyAllocs: 1 } } });
    await allocations(agent, 'web', 'running', 'running');
    const { ID: DeploymentID } = await agent.ask('GET job/web/deployment');
    await agent.ask('GET job/web/allocations', { sortedBy: 'ID' });
    await agent.write(`PUT deployment/pause/${DeploymentID}`, { DeploymentID, Pause: true });
    await agent.read(`deployment/${DeploymentID}`);
    const resumed = await agent.write(`PUT deployment/pause/${DeploymentID}`, { DeploymentID, Pause: false }, 'resume');
    await evaluated(agent, resumed, 'resumption');
    await evaluated(
      agent,
      await agent.write(`PUT deployment/promote/${DeploymentID}`, { DeploymentID, All: true }),
      'promotion',
    );
    await deployed(agent, 'web', 1);
    const [old] = await allocations(agent, 'web', 'complete', 'running');
    await agent.ask('GET job/web/deployments', { sortedBy: 'ID' });
    await agent.read('allocations', `allocation/${old}`, 'job/web/versions?diffs=true', 'job/web/summary');
  },

  async revert(agent) {
    await run(agent, web(3), 'web 3');
    await agent.until('job/web/deployment', { JobVersion: 2, TaskGroups: { app: { HealthyAllocs: 1 } } });
    await allocations(agent, 'web', 'complete', 'running', 'running');
    const { ID: DeploymentID } = await agent.peek('job/web/deployment');
    await evaluated(agent, await agent.write(`PUT deployment/fail/${DeploymentID}`, { DeploymentID }), 'failure');
    await deployed(agent, 'web', 3);
    await allocations(agent, 'web', 'complete', 'running', 'complete');
    await agent.read('deployments', 'allocations', 'job/web');
    await evaluated(agent, await agent.ask('DELETE job/web'), 'stop');
    await allocations(agent, 'web', 'complete', 'complete', 'complete');
    await agent.read('jobs', 'job/web/scale', 'services');
  },

  async steering(agent) {
    const Job = await agent.write('PUT jobs/parse', { JobHCL: sleeper('pool') });
    await agent.write('PUT job/pool/plan', { Job, Diff: true });
    await run(agent, sleeper('pool'), 'pool');
    await deployed(agent, 'pool', 0);
    await allocations(agent, 'pool', 'running');
    const scaling = { Count: 2, Target: { Group: 'app' }, Message: 'busy', Meta: { by: 'test' } };
    await evaluated(agent, await agent.write('PUT job/pool/scale', scaling), 'scaling');
    await deployed(agent, 'pool', 1);
    await allocations(agent, 'pool', 'running', 'running');
    await agent.read('job/pool/scale');
    await evaluated(agent, await agent.write('PUT job/pool/revert', { JobID: 'pool', JobVersion: 0 }), 'revert');
    await deployed(agent, 'pool', 2);
    const [id] = await allocations(agent, 'pool', 'running', 'complete');
    await agent.write('PUT job/pool/stable', { JobID: 'pool', JobVersion: 2, Stable: true });
    await agent.write('PUT job/pool/versions/first/tag', { Version: 0, Description: 'Golden' });
    await agent.read('job/pool/versions');
    await agent.ask('DELETE job/pool/versions/first/tag');
    await evaluated(agent, await agent.write('PUT job/pool/evaluate', { JobID: 'pool' }), 'request');

    await agent.write(`PUT client/allocation/${id}/signal`, { Task: 'main', Signal: 'SIGCONT' });
    await agent.write(`PUT client/allocation/${id}/restart`, { TaskName: 'main' });
    await agent.until(`allocation/${id}`, { TaskStates: { main: { State: 'running', Restarts: 1 } } });
    await agent.read(`allocation/${id}`);
    await evaluated(agent, await agent.write(`PUT allocation/${id}/stop`), 'allocation stop');
    const [, , next] = await allocations(agent, 'pool', 'complete', 'complete', 'running');
    await agent.read(`allocation/${next}`);
    await agent.ask('GET job/pool/allocations', { sortedBy: 'ID' });
  },

  async children(agent) {
    await run(agent, job('greet', 'batch', 'true', { head: 'parameterized {\n meta_optional = ["who"]\n}' }), 'greet');
    await run(agent, job('tick', 'batch', 'true', { head: 'periodic {\n crons = ["0 0 1 1 * 2099"]\n}' }), 'tick');
    await agent.read('job/greet', 'job/tick');
    const launches = {
      greet: () => agent.write('PUT job/greet/dispatch', { Meta: { who: 'all' }, Payload: btoa('hi') }),
      tick: () => agent.write('PUT job/tick/periodic/force'),
    };
    for (const [parent, launch] of Object.entries(launches)) {
      await evaluated(agent, await launch(), `launch of ${parent}`);
      const [{ ID }] = await agent.peek(`jobs?prefix=${parent}/`);
      const [id] = await allocations(agent, ID, 'complete');
      await agent.until(`job/${parent}/summary`, { Children: { Dead: 1 } });
      await agent.read(`jobs?prefix=${parent}`, `allocation/${id}`, `job/${parent}/summary`);
    }
  },

  async system(agent) {
    const evaluation = await run(agent, job('daemon', 'system', 'exec sleep 600', { group: quickUpdate() }), 'daemon');
    await deployed(agent, 'daemon', 0);
    const [id] = await allocations(agent, 'daemon', 'running');
    await agent.read(`allocation/${id}`, `evaluation/${evaluation}`, 'job/daemon/deployment');
  },

  async volumes(agent) {
    const RequestedCapabilities = [{ AccessMode: 'single-node-writer', AttachmentMode: 'file-system' }];
    const Volume = { Name: 'data', PluginID: 'mkdir', RequestedCapabilities };
    const { ID } = (await agent.write('PUT volume/host/create', { Volume })).Volume;
    agent.name(ID, 'volume');
    await agent.until(`volume/host/${ID}`, { State: 'ready' });
    await run(
      agent,
      sleeper('keeper', { group: 'volume "data" {\n type = "host"\n source = "data"\n sticky = true\n}' }),
      'keeper',
    );
    await deployed(agent, 'keeper', 0);
    await allocations(agent, 'keeper', 'running');
    await agent.read(`volume/host/${ID}`, 'volumes?type=host', 'nodes');
    const [claim] = await agent.ask('GET volumes/claims');
    await evaluated(agent, await agent.ask('DELETE job/keeper'), 'keeper stop');
    await allocations(agent, 'keeper', 'complete');
    await agent.ask(`DELETE volumes/claim/${claim.ID}`);
    await agent.ask(`DELETE volume/host/${ID}`);
  },

  async namespaces(agent) {
    await agent.write('PUT namespace', { Name: 'prod', Description: 'Live', Meta: { owner: 'web' } });
    await agent.write('PUT namespace/spare', { Name: 'spare', Capabilities: { EnabledTaskDrivers: ['docker'] } });
    await agent.read('namespaces', 'namespace/prod', 'namespaces?per_page=1');
    await agent.ask('DELETE namespace/spare');
  },

  async variables(agent) {
    const { ModifyIndex } = await agent.write('PUT var/a/b', { Items: { k: 'v' } });
    await agent.write('PUT var/c?namespace=prod&cas=0', { Items: { k: 'w' } });
    await agent.write('PUT var/a/b?cas=0', { Items: { k: 'x' } });
    await agent.read('var/a/b', 'vars', 'vars?namespace=*', 'vars?namespace=*&per_page=1', 'vars?prefix=z');
    await agent.ask('DELETE var/a/b?cas=1');
    expect((await agent.peek('var/a/b')).ModifyIndex).toBe(ModifyIndex);
    await agent.ask('DELETE var/a/b');
    const { Lock } = await agent.write('PUT var/leader?lock-acquire', { Items: { k: 'v' }, Lock: { TTL: '1m' } });
    await agent.read('var/leader', 'vars?prefix=leader');
    for (const step of ['renew', 'release']) await agent.write(`PUT var/leader?lock-${step}`, { Lock });
  },

  async access(agent) {
    await agent.write('PUT acl/policy/reader', { Name: 'reader', Rules: 'namespace "default" { policy = "read" }' });
    const role = await agent.write('PUT acl/role', { Name: 'support', Policies: [{ Name: 'reader' }] });
    agent.name(role.ID, 'role');
    const wanted = {
      Name: 'pager',
      Type: 'client',
      Policies: ['reader'],
      Roles: [{ Name: 'support' }],
      ExpirationTTL: '1h',
    };
    const made = await agent.write('PUT acl/token', wanted);
    const { AccessorID, SecretID: token } = made;
    agent.name(AccessorID, 'token');
    agent.name(token, 'secret');
    await agent.read('acl/policies', 'acl/policy/reader', 'acl/roles', `acl/role/${role.ID}`, 'acl/role/name/support');
    await agent.read('acl/tokens', `acl/token/${AccessorID}`);
    for (const path of ['acl/token/self', 'acl/policy/self', 'nodes']) await agent.ask(`GET ${path}`, { token });
    await agent.write(`PUT acl/token/${AccessorID}`, { ...made, Name: 'renamed' });
    await agent.write(`PUT acl/role/${role.ID}`, { ...role, Description: 'Helps' });
    for (const path of [`token/${AccessorID}`, `role/${role.ID}`, 'policy/reader'])
      await agent.ask(`DELETE acl/${path}`);
  },

  async drain(agent) {
    const NodeID = await nodeOf(agent);
    await agent.write(`PUT node/${NodeID}/eligibility`, { NodeID, Eligibility: 'ineligible' });
    await agent.write(`PUT node/${NodeID}/drain`, { NodeID, DrainSpec: { Deadline: -1 }, Meta: { why: 'test' } });
    await agent.until(`node/${NodeID}`, { Drain: false });
    const [, , id] = await allocations(agent, 'pool', 'complete', 'complete', 'complete');
    await allocations(agent, 'daemon', 'complete');
    await agent.read(`node/${NodeID}`, `allocation/${id}`, 'job/pool/summary');
    for (const id of ['pool', 'daemon'])
      await evaluated(agent, await agent.ask(`DELETE job/${id}?purge=true`), `purge of ${id}`);
    await agent.write(`PUT node/${NodeID}/eligibility`, { NodeID, Eligibility: 'eligible' }, 'back');
  },

  async trouble(agent) {
    const unplaced = await run(
      agent,
      job('far', 'batch', 'true', { head: 'constraint {\n attribute = "${meta.rack}"\n value = "r2"\n}' }),
      'far',
    );
    const { BlockedEval } = await agent.peek(`evaluation/${unplaced}`);
    agent.name(BlockedEval, 'blocked evaluation');
    await agent.read(`evaluation/${unplaced}?related=true`, `evaluation/${BlockedEval}`, 'job/far/summary');
    await agent.read('job/far/evaluations');
    const Job = await agent.write('PUT jobs/parse', {
      JobHCL: job('huge', 'batch', 'true').replace('memory = 32', 'memory = 900000'),
    });
    await agent.write('PUT job/huge/plan', { Job });
    await agent.write('PUT validate/job', { Job: { ...Job, Priority: 1000 } });
    await agent.write('PUT jobs', { Job: { ...Job, Priority: 1000 } }, 'invalid');

    await run(agent, doomed, 'doomed');
    const [id] = await allocations(agent, 'doomed', 'failed');
    await agent.until(`allocation/${id}`, { FollowupEvalID: expect.stringMatching(/./) });
    const { FollowupEvalID } = await agent.peek(`allocation/${id}`);
    agent.name(FollowupEvalID, 'delayed evaluation');
    await agent.read(`allocation/${id}`, `evaluation/${FollowupEvalID}`, 'job/doomed', 'job/doomed/summary');
    const forced = await agent.write('PUT job/doomed/evaluate', {
      JobID: 'doomed',
      EvalOptions: { ForceReschedule: true },
    });
    await evaluated(agent, forced, 'forced reschedule');
    await allocations(agent, 'doomed', 'failed', 'failed');
    await agent.ask('GET job/doomed/allocations', { sortedBy: 'ID' });
  },

  async upkeep(agent) {
    await agent.write('PUT system/reconcile/summaries');
    await agent.read('client/gc');
    await agent.write('POST client/metadata', { Meta: { rack: 'r1' } });
    await agent.write('POST client/metadata', { Meta: { rack: null } }, 'unset');
  },
};

export async function tellStory(agent: Witness) {
  for (const [title, chapter] of Object.entries(CHAPTERS)) {
    agent.chapter = title;
    await chapter(agent);
  }
}
