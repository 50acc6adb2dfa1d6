import { UserError } from '../../base/errors.ts';
import { anyone } from '../../http/needs.ts';
import { type Route, route } from '../../http/route.ts';

/** For what is asked for most, by the beginning of its path. */
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^v1\/kv\b/, "Consul's keys are variables here, which a template's key function reads."],
  [/^v1\/(agent\/)?connect\//, 'The mesh has no certificates or intentions. In Traefik, leave connectAware off.'],
  [/^v1\/(agent\/(service|check)|catalog)\/(de)?register/, "A service is registered by a job's service block."],
];

/** Some clients retry for ever and say nothing, as Traefik does for a certificate. So advice is also logged, once. */
export function refusals(): Route[] {
  const logged = new Set<string>();
  const refuse =
    (what: string): Route['handle'] =>
    ({ rest }, { options }) => {
      const next = ADVICE.find(([paths]) => paths.test(rest))?.[1];
      if (next && !logged.has(next)) {
        logged.add(next);
        options.log.warn(`A program asked for more of Consul's API than its catalog. ${next}`);
      }
      throw new UserError(`${what} /${rest} is not supported by nomadish.`, {
        code: 'unsupported',
        why: "This is not Consul: it serves only the reads of Consul's catalog and health API.",
        next,
      });
    };
  return [
    route('GET /*', anyone, refuse('Reading')),
    route('PUT /*', anyone, refuse('Writing')),
    route('DELETE /*', anyone, refuse('Deleting')),
  ];
}
