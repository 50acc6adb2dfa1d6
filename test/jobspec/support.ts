import { readFileSync } from 'node:fs';
import { formatDiagnostic } from '../../src/hcl/diagnostic.ts';
import { completeJob } from '../../src/jobspec/complete.ts';
import { readJobFile } from '../../src/jobspec/from-hcl.ts';

export const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');

export const read = (text) => readJobFile({ name: 'job.hcl', text });

export function written(text) {
  const { job, diagnostics } = read(text);
  if (!job) throw new Error(diagnostics.map(formatDiagnostic).join('\n'));
  return job;
}

export const stored = (text) => completeJob(written(text));

/** Lets a test write on one line what HCL wants on several: `a { b = 1; c = 2 }`. */
const unfold = (text) => text.replaceAll('; ', '\n').replaceAll('{ ', '{\n').replaceAll(' }', '\n}');

/** A job with one group and one task, and something added to each. */
export const jobText = ({ job = '', group = '', task = '', driver = 'docker' }) =>
  unfold(`job "j" { ${job}; group "g" { ${group}; task "t" { driver = "${driver}"; ${task} } } }`);

export const jobWith = (parts) => stored(jobText(parts));

/** Leaves out null, zero, false and the empty string, which Nomad's JSON sometimes spells out and sometimes omits. */
export const withoutBlanks = (value) => JSON.parse(JSON.stringify(value, (_key, each) => each || undefined));

/** A diff as sorted lines, since the order of its objects carries no meaning. */
export function diffLines(diff) {
  const linesOf = (node, parent) => {
    const path = `${parent}/${node.Name ?? node.ID}`;
    const fields = (node.Fields ?? []).filter(({ Old, New }) => Old || New);
    return [
      `${path} ${node.Type}`,
      ...fields.map(({ Name, Type, Old, New }) => `${path}.${Name} ${Type} [${Old}] [${New}]`),
      ...[node.Objects, node.TaskGroups, node.Tasks]
        .flatMap((each) => each ?? [])
        .flatMap((each) => linesOf(each, path)),
    ];
  };
  return linesOf(diff, '').sort();
}
