import { expect, onTestFinished, test, vi } from 'vitest';
import { ownerFor } from '../../../src/runtime/artifacts/owner.ts';

function ownerUnder(agentUid: number, User: string) {
  const spy = vi.spyOn(process, 'geteuid').mockReturnValue(agentUid);
  onTestFinished(() => spy.mockRestore());
  return ownerFor({ Driver: 'docker', User });
}

test("a container's user is taken by number, known to this machine or not", () => {
  expect(ownerUnder(0, '1234:5678')).toEqual({ uid: 1234, gid: 5678 });
  expect(ownerUnder(0, '')).toBeUndefined();
  expect(() => ownerUnder(0, 'only-in-the-image')).toThrow('only-in-the-image');
});

test('an agent that is not root can give files only to itself', () => {
  expect(ownerUnder(1234, '1234')).toBeUndefined();
  expect(() => ownerUnder(1234, '999')).toThrow('only an agent that runs as root');
});
