import { seededChance } from '../../src/scheduler/chance.ts';

/** The only source of randomness in a simulation. */
export function seededDice(seed: string) {
  const { below } = seededChance(seed);
  return {
    below,
    oneIn: (sides: number) => below(sides) === 0,
    /** Undefined if there is nothing to pick from. */
    pick: <Item>(items: readonly Item[]): Item => items[below(Math.max(1, items.length))],
  };
}

export type Dice = ReturnType<typeof seededDice>;
