import { expect, test } from 'vitest';
import { readPolicy } from '../../src/acl/read-policy.ts';
import { type Rights, rightsFrom } from '../../src/acl/rights.ts';
import { CASES } from './rights-table.ts';

const TASK = { Namespace: 'default', JobID: 'app', Group: 'g', Task: 't' };

function rulesOf(text: string) {
  const { rules, diagnostics } = readPolicy({ name: 'policy.hcl', text });
  expect(diagnostics).toEqual([]);
  return rules;
}

function allows(rights: Rights, question: string): boolean {
  const [subject, capability, name, path] = question.split(' ');
  const askers = {
    namespace: () => rights.inNamespace(name, capability),
    sees: () => rights.seesNamespace(name),
    services: () => rights.readsServicesIn(name),
    variable: () => rights.onVariable(name, path, capability),
    pool: () => rights.onNodePool(name, capability),
    volume: () => rights.onHostVolume(name, capability),
  };
  return askers[subject]?.() ?? rights.level(subject, capability);
}

test.each(CASES)('$name', ({ policies, isTask, yes, no }) => {
  for (const inOrder of [policies, policies.toReversed()]) {
    const rights = rightsFrom(inOrder.flatMap(rulesOf), isTask ? TASK : undefined);
    expect([...yes, ...no].filter((question) => allows(rights, question))).toEqual(yes);
  }
});

test("a star in a job's id is no glob", () => {
  const rights = rightsFrom([], { ...TASK, JobID: '*' });
  expect(rights.onVariable('default', 'nomad/jobs', 'read')).toBe(true);
  expect(rights.onVariable('default', 'nomad/jobs/other', 'read')).toBe(false);
});
