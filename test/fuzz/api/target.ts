// An input is a run of requests to a fresh cluster, which must then still answer, schedule, restart and collect.

import { equal } from 'node:assert';
import { HOUR } from '../../../src/base/time.ts';
import { job as jobBlock } from '../../../src/jobspec/schema/job.ts';
import type { Dice } from '../../simulation/dice.ts';
import { generate as anyFilter } from '../filter.ts';
import { anyName } from '../job-fields.ts';
import { damaged, either, NUMBERS, some } from '../mutate.ts';
import { Cluster, type Request } from './cluster.ts';
import { JSON_FRAGMENTS, mutated, withFieldSet } from './mutate-json.ts';
import { JOBS, LISTS, PARAMETERS, READS, READS_OF_JOB, registration, SET_UP, WRITES } from './valid-requests.ts';

const REQUESTS_PER_INPUT = 60;
/** Node refuses a longer head before the handler sees it. */
const LONGEST_PATH = 16_000;

export function requestOf([signature, body]): Request {
  const [method, path] = signature.split(' ');
  return { method, path, body: JSON.stringify(body) };
}

const escaped = (text: string) => encodeURIComponent(text.toWellFormed());

function withParameter(dice: Dice, request: Request): Request {
  const name = dice.pick(dice.oneIn(2) ? PARAMETERS : PARAMETERS.slice(0, 5));
  const value = name === 'filter' ? anyFilter(dice) : dice.pick([anyName(dice), dice.pick(NUMBERS), 1, true]);
  const path = `${request.path}${request.path.includes('?') ? '&' : '?'}${name}=${escaped(String(value))}`;
  return { ...request, path: path.slice(0, LONGEST_PATH) };
}

/** The same name takes the place of a part of the path there and in the body, since the two must often agree. */
function renamed(dice: Dice, { method, path, body }: Request): Request {
  const [old, name] = [dice.pick(path.split(/[/?]/).slice(1)) ?? 'web', anyName(dice)];
  return {
    method,
    path: path.replace(`/${old}`, () => `/${escaped(name)}`).slice(0, LONGEST_PATH),
    body: body?.replaceAll(`"${old}"`, () => JSON.stringify(name)),
  };
}

function jobRequest(dice: Dice): Request {
  const valid = dice.pick(JOBS);
  const job = some(dice, 3, () => {}).reduce((changed) => withFieldSet(dice, jobBlock, changed), valid);
  const path = dice.oneIn(6) ? `job/${valid.ID}/plan` : 'jobs';
  const request = requestOf([`PUT ${path}`, registration(dice.oneIn(4) ? mutated(dice, job) : job)]);
  if (!dice.oneIn(3)) return request;
  // A name is often given in several places, which must agree.
  const old = dice.pick(['app', 'main', 'http', 'data', 'web', 'a']);
  return {
    ...request,
    body: request.body.replaceAll(
      `"${old}"`,
      (
        (name) => () =>
          name
      )(JSON.stringify(anyName(dice))),
    ),
  };
}

function anyRequest(dice: Dice): Request {
  const [signature, body] = dice.pick(WRITES);
  const [write, read] = [requestOf([signature, body]), requestOf([`GET ${dice.pick(READS)}`])];
  return either(
    dice,
    () => write,
    () => jobRequest(dice),
    () => jobRequest(dice),
    () => requestOf([signature, mutated(dice, body)]),
    () => requestOf([signature, mutated(dice, dice.oneIn(2) ? body : mutated(dice, body))]),
    () => ({ ...write, body: damaged(dice, write.body ?? '', JSON_FRAGMENTS) }),
    () => renamed(dice, dice.oneIn(4) ? read : write),
    () => withParameter(dice, dice.oneIn(3) ? write : withParameter(dice, read)),
  );
}

export const generate = (dice: Dice) => Array.from({ length: REQUESTS_PER_INPUT }, () => anyRequest(dice));

const shown = ({ method, path, body = '' }: Request) => `${method} ${path} ${body}`;

function assertQuiet({ rig }: Cluster, after: string) {
  if (rig.logged.length > 0) throw new Error(`Logged: ${rig.logged[0].replace(/^.*? failed /, '')}\nAfter ${after}`);
}

async function ask(cluster: Cluster, request: Request) {
  const answer = await cluster.send(request);
  assertQuiet(cluster, shown(request));
  if (answer.status === 500) throw new Error(`500: ${answer.text}\nAfter ${shown(request)}`);
  return answer;
}

async function readEverything(cluster: Cluster) {
  const get = (path: string) => ask(cluster, { method: 'GET', path });
  for (const list of LISTS) {
    const { status, text } = await get(`${list}?namespace=*&per_page=1000`);
    equal(status, 200, `${list} cannot be read: ${text}`);
  }
  for (const path of READS.slice(LISTS.length)) await get(path);
  for (const { ID, Namespace } of cluster.rig.state.jobs.find()) {
    for (const ending of READS_OF_JOB)
      await get(`job/${escaped(ID)}${ending}${ending.includes('?') ? '&' : '?'}namespace=${Namespace}`);
  }
}

export async function preparedCluster() {
  const cluster = new Cluster();
  await cluster.start();
  for (const request of SET_UP.map(requestOf)) {
    const { status, text } = await ask(cluster, request);
    equal(status, 200, `${shown(request)}: ${text}`);
  }
  return cluster;
}

export async function check(requests: readonly Request[]) {
  const cluster = await preparedCluster();
  try {
    for (const request of requests) await ask(cluster, request);
    // An input may have paused the scheduler.
    await ask(cluster, requestOf(['PUT operator/scheduler/configuration', {}]));
    await cluster.rig.wait('40s');
    await cluster.restart();
    cluster.rig.clock.setBy(2 * HOUR);
    await cluster.rig.wait('1s');
    assertQuiet(cluster, 'a restart, and some time');
    await readEverything(cluster);
    await ask(cluster, { method: 'PUT', path: 'system/gc' });
  } finally {
    cluster.rig.close();
  }
}
