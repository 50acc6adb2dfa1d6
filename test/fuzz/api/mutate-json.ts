import type { Block } from '../../../src/jobspec/fields.ts';
import type { Dice } from '../../simulation/dice.ts';
import { anyJson, anyName, valueFor } from '../job-fields.ts';
import { damaged, either, manyTimes, NUMBERS, some, words } from '../mutate.ts';

export const JSON_FRAGMENTS = words(String.raw`{ } [ ] " , : null 1e999 -0 \u0000 \ud800 {"a": "__proto__":{"a":1},`);

const isParent = (value: unknown) => typeof value === 'object' && value !== null;

const LONGEST_WIDENED = 1_000_000;

/** A list or a map of very many members, which are like `member` but for their names. */
function widened(dice: Dice, parent: object, member: unknown) {
  const count = Math.min(manyTimes(dice) * 4, LONGEST_WIDENED / JSON.stringify(member).length);
  const numbered = (at: number) => {
    if (typeof member === 'string') return member + at;
    const key = ['Name', 'Label', 'ID'].find((each) => member?.[each]);
    return key ? { ...member, [key]: `${member[key]}${at}` } : member;
  };
  const members = Array.from({ length: count }, (_, at) => numbered(at));
  return Array.isArray(parent) ? members : Object.fromEntries(members.map((each, at) => [`k${at}`, each]));
}

/** A copy with one change somewhere inside. Most changes keep the type, and so pass the first check. */
export function mutated(dice: Dice, value): unknown {
  if (dice.oneIn(12)) return anyJson(dice);
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'number') return dice.pick(NUMBERS);
  if (typeof value === 'string') return dice.oneIn(3) ? damaged(dice, value, JSON_FRAGMENTS) : anyName(dice);
  if (!isParent(value) || Object.keys(value).length === 0) return anyJson(dice);
  const entries = Object.entries(value);
  const at = dice.below(entries.length);
  const [key, inner] = entries[at];
  if (dice.oneIn(25)) return widened(dice, value, inner);
  if (dice.oneIn(10)) entries.splice(at, 1);
  else if (dice.oneIn(8)) entries.push([anyName(dice), inner]);
  else entries[at] = [key, mutated(dice, inner)];
  return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
}

/** A copy of a block with one field set as the schema allows, perhaps in a block that was not there. */
export function withFieldSet(dice: Dice, block: Block, contents: object): object {
  const present = block.written.filter(([key, { holds }]) => holds !== 'value' && contents[key]);
  const [key, field] = dice.pick(present.length > 0 && !dice.oneIn(3) ? present : block.written) ?? [];
  if (!field) return contents;
  if (field.holds === 'value') return { ...contents, [key]: valueFor(dice, field) };
  const changed = (inner) =>
    inner
      ? withFieldSet(dice, field.block, inner)
      : some(dice, 4, () => {}).reduce((made) => withFieldSet(dice, field.block, made), {});
  if (field.holds === 'block') return { ...contents, [key]: changed(contents[key]) };
  const members = Object.entries(contents[key] ?? {});
  const at = dice.oneIn(6) ? members.length : dice.below(members.length || 1);
  const [name, member] = members[at] ?? [
    anyName(dice),
    either(
      dice,
      () => members[0]?.[1],
      () => undefined,
    ),
  ];
  members[at] = [name, changed(member)];
  return { ...contents, [key]: field.holds === 'list' ? members.map(([, each]) => each) : Object.fromEntries(members) };
}
