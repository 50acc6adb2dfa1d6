// What the arguments of Consul's look-ups have in common: `SUBJECT?OPTIONS@DATACENTER~NEAR|FILTER`.

import { fail } from '../error.ts';

export interface Query {
  readonly subject: string;
  readonly near?: string;
  readonly filter?: string;
}

/** There is one catalog and one store of keys, whichever datacenter, namespace or partition is named. */
const OPTIONS = ['ns', 'partition', 'peer', 'sameness-group'];

const SCOPE = String.raw`(?:\?(?<options>[\w=&.-]+))?(?:@[\w.-]+)?`;
export const NEAR = String.raw`(?:~(?<near>[\w.-]+))?`;
export const FILTER = String.raw`(?:\|(?<filter>[\w, ]*))?`;

/** `subject` and `suffix` are regular expressions, and `form` says the same to a person. */
export function queryReader(form: string, subject: string, suffix = ''): (written: string) => Query {
  const pattern = new RegExp(`^(?<subject>${subject})${SCOPE}${suffix}$`);
  return (written) => {
    const { options, ...parts } = pattern.exec(written)?.groups ?? fail(`"${written}" is not of the form ${form}`);
    const given = new URLSearchParams(options);
    const unknown = [...given.keys()].find((name) => !OPTIONS.includes(name));
    if (unknown) fail(`"${written}" has the option "${unknown}", which is none of ${OPTIONS.join(', ')}`);
    if (given.has('peer')) fail(`"${written}" asks a peer, and the local cluster has none`);
    return { subject: '', ...parts };
  };
}
