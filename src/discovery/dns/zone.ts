// The records of the `consul` zone. None may be cached, since health changes at any time.

import { isIP, isIPv4 } from 'node:net';
import type { Answer, Question } from 'dns-packet';
import { sortBy } from '../../base/collections.ts';
import { CODES, isConsulName, type Reply } from './messages.ts';
import { type Lookup, lookupOf, nameOfAddress } from './names.ts';
import type { Target } from './targets.ts';

export interface Sources {
  targetsOf(lookup: Lookup): readonly Target[];
  /** The answers to a question about a name outside the zone. */
  askOutside(question: Question): Promise<readonly Answer[]>;
}

/** A service's address may be another service's name, and so on in a circle. */
const MAX_ALIASES = 4;
const HEAVIEST_WEIGHT = 65_535;
const HOST_NAME = /^(?=.{1,253}$)[\w-]{1,63}(\.[\w-]{1,63})*\.?$/;

/** Its `minimum` keeps resolvers from remembering that a name was missing. */
const AUTHORITY: Answer = {
  type: 'SOA',
  name: 'consul',
  data: {
    mname: 'ns.consul',
    rname: 'hostmaster.consul',
    serial: 1,
    refresh: 3600,
    retry: 600,
    expire: 86_400,
    minimum: 0,
  },
};

export async function replyFromZone(question: Question, sources: Sources, aliasesLeft = MAX_ALIASES): Promise<Reply> {
  const { name, type } = question;
  if (name.toLowerCase() === AUTHORITY.name) return found(type === 'SOA' ? [AUTHORITY] : []);
  const lookup = lookupOf(name);
  const usable = (lookup ? sources.targetsOf(lookup) : []).filter(
    ({ address }) => isIP(address) || HOST_NAME.test(address),
  );
  const targets = sortBy(
    usable.map((target) => ({ ...target, rank: Math.random() })),
    ({ rank }) => rank,
  );
  const [first] = targets;
  if (!first) return { code: CODES.noSuchName, authorities: [AUTHORITY] };
  if (type === 'SRV') return servicesAt(name, targets);
  if (isIP(first.address)) {
    const records = addressesIn(targets).map((address) => addressRecord(name, address));
    return found(records.filter((record) => [record.type, 'ANY'].includes(type)));
  }
  // A name that is an alias can have no other record. Stub resolvers expect it to have been followed.
  const alias = first.address.replace(/\.$/, '');
  const beyond = ['A', 'AAAA'].includes(type) ? await follow({ type, name: alias }, sources, aliasesLeft) : [];
  return found([{ type: 'CNAME', name, data: alias }, ...beyond]);
}

async function follow(question: Question, sources: Sources, aliasesLeft: number): Promise<readonly Answer[]> {
  if (!isConsulName(question.name)) return sources.askOutside(question);
  return aliasesLeft > 0 ? ((await replyFromZone(question, sources, aliasesLeft - 1)).answers ?? []) : [];
}

/** A name with no record of the type still exists. To deny it would make a resolver drop its answer for another type. */
const found = (answers: readonly Answer[], additionals: readonly Answer[] = []): Reply => ({
  code: CODES.success,
  answers,
  authorities: answers.length === 0 ? [AUTHORITY] : [],
  additionals,
});

function servicesAt(name: string, targets: readonly Target[]): Reply {
  const answers = new Map<string, Answer>();
  const additionals = new Map<string, Answer>();
  for (const { address, endpoint } of targets) {
    if (!endpoint) continue;
    const { port, weight, datacenter } = endpoint;
    const target = isIP(address) ? nameOfAddress(address, datacenter) : address;
    const data = { priority: 1, weight: Math.min(weight, HEAVIEST_WEIGHT), port, target };
    answers.set(`${target} ${port}`, { type: 'SRV', name, data });
    if (isIP(address)) additionals.set(target, addressRecord(target, address));
  }
  return found([...answers.values()], [...additionals.values()]);
}

const addressesIn = (targets: readonly Target[]): string[] =>
  [...new Set(targets.map(({ address }) => address))].filter(isIP);

const addressRecord = (name: string, data: string): Answer => ({ type: isIPv4(data) ? 'A' : 'AAAA', name, data });
