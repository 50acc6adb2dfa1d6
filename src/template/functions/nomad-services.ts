import { groupBy, sortBy } from '../../base/collections.ts';
import { rankedFor } from '../../base/rendezvous.ts';
import { STEPS_PER_LOOK_UP } from '../budget.ts';
import { compareText } from '../bytes.ts';
import { fail } from '../error.ts';
import type { SourceService } from '../source.ts';
import { Struct } from '../value.ts';
import { any, type Context, type Functions, fn, optional, rest, text } from './define.ts';

/** `[TAG.]NAME[@REGION]`. All regions are one cluster, so it is not compared. */
const QUERY = /^(?:([\w=:.-]+)\.)?([\w-]+)(?:@[\w.-]+)?$/;
const STEPS_PER_INSTANCE = 20;

function lookUp(name: string | undefined, { source, budget }: Context): readonly SourceService[] {
  const instances = source.nomadServices(name);
  budget.spend(STEPS_PER_LOOK_UP + instances.length * STEPS_PER_INSTANCE);
  return instances;
}

function matching(query: string, context: Context): SourceService[] {
  const [, tag, name] = QUERY.exec(query) ?? fail(`"${query}" is not of the form NAME or TAG.NAME`);
  const instances = lookUp(name, context).filter(({ Tags }) => tag === undefined || Tags.includes(tag));
  return sortBy(instances, ({ NodeID, ID }) => `${NodeID} ${ID}`);
}

const instanceValue = (instance: SourceService): Struct =>
  new Struct('*NomadService', {
    ID: instance.ID,
    Name: instance.ServiceName,
    Node: instance.NodeID,
    Address: instance.Address,
    Port: BigInt(instance.Port),
    Datacenter: instance.Datacenter,
    Tags: instance.Tags.toSorted(compareText),
    JobID: instance.JobID,
    AllocID: instance.AllocID,
  });

export const nomadServices: Functions = {
  nomadService: fn([rest(any)], (args, context) => {
    const [first, key, query] = args;
    if (args.length === 1 && typeof first === 'string') return matching(first, context).map(instanceValue);
    if (
      args.length !== 3 ||
      typeof first !== 'bigint' ||
      first < 0n ||
      typeof key !== 'string' ||
      typeof query !== 'string'
    )
      fail("takes a service's name, or else a count, a key and a name");
    return rankedFor(key, matching(query, context)).slice(0, Number(first)).map(instanceValue);
  }),
  nomadServices: fn([optional(text)], (_region, context) => {
    const services = groupBy(lookUp(undefined, context), ({ ServiceName }) => ServiceName);
    return sortBy(services, ([name]) => name).map(([Name, instances]) => {
      const Tags = [...new Set(instances.flatMap((each) => each.Tags))].sort(compareText);
      return new Struct('*NomadServicesSnippet', { Name, Tags });
    });
  }),
};
