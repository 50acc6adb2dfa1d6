import type { StringMap } from '../record.ts';

/** Not Nomad's: the attribute that lists, with commas, those that a node's operator supplied. */
const SUPPLIED_ATTRIBUTES = 'nomadish.supplied';

/** A node has these anyway, but they only say what the site calls it. */
const NAMES_AT_THE_SITE = ['unique.hostname', 'unique.consul.name', 'consul.datacenter'];

/** What is true of the machine or not, whatever anybody says. Each is matched without a leading `unique.`. */
const FACTS: readonly (readonly [pattern: RegExp, subject: string])[] = [
  [/^(kernel|cgroup)(\.|$)/, 'the kernel'],
  [/^os(\.|$)/, 'the operating system'],
  [/^(cpu|arch|numa)(\.|$)/, 'the CPU'],
  [/^memory(\.|$)/, 'the memory'],
  [/^storage(\.|$)/, 'the storage'],
  [/^drivers?(\.|$)/, 'a driver'],
  [/^(plugins?|devices?)(\.|$)/, 'a plugin or device'],
  [/^(network|advertise)(\.|$)|^platform\..*[.-]ip(v[46])?$/, 'the address'],
  [/^(nomad|nomadish|consul|vault|artifact)(\.|$)/, 'the software that runs here'],
  [/(^|\.)version$/, 'a version'],
];

/** Why no node can honestly be given this attribute, which is named without `attr.`. Undefined if one can. */
export function obstacleToSupplying(name: string): string | undefined {
  if (!/^[^\s,\p{Cc}]+$/u.test(name)) return "an attribute's name cannot be empty, or hold spaces or commas";
  if (NAMES_AT_THE_SITE.includes(name)) return undefined;
  const [, subject] = FACTS.find(([pattern]) => pattern.test(name.replace(/^unique\./, ''))) ?? [];
  return subject && `it describes ${subject}, which is measured`;
}

/** To be laid over those that were measured. */
export function suppliedAttributes(chosen: StringMap | undefined): StringMap {
  const names = Object.keys(chosen ?? {}).sort();
  return names.length === 0 ? {} : { ...chosen, [SUPPLIED_ATTRIBUTES]: names.join(',') };
}

export const suppliedAttributeNames = (attributes: StringMap): string[] =>
  attributes[SUPPLIED_ATTRIBUTES]?.split(',') ?? [];
