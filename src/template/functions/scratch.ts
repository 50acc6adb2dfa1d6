import { fail } from '../error.ts';
import { Dict, Struct, type Value } from '../value.ts';
import { any, type Context, type Functions, fn, text } from './define.ts';

/** Gives the empty string, so that the action prints nothing. */
function store(place: Dict, key: string, value: Value, overwrites: boolean): string {
  if (overwrites || !place.has(key)) place.set(key, value);
  return '';
}

function mapNamed(name: string, { scratch }: Context): Dict {
  store(scratch, name, new Dict(), false);
  const map = scratch.get(name);
  return map instanceof Dict ? map : fail(`"${name}" is not a map`);
}

const methods: Functions = {
  Key: fn([text], (key, { scratch }) => scratch.has(key)),
  Get: fn([text], (key, { scratch }) => scratch.get(key) ?? null),
  Set: fn([text, any], (key, value, { scratch }) => store(scratch, key, value, true)),
  SetX: fn([text, any], (key, value, { scratch }) => store(scratch, key, value, false)),
  MapSet: fn([text, text, any], (name, key, value, context) => store(mapNamed(name, context), key, value, true)),
  MapSetX: fn([text, text, any], (name, key, value, context) => store(mapNamed(name, context), key, value, false)),
  MapValues: fn([text], (name, { scratch, budget }) => {
    const map = scratch.get(name);
    if (!(map instanceof Dict)) return [];
    budget.spendOnItems(map.size);
    return map.sorted().map(([, value]) => value);
  }),
};

const pad = new Struct('*Scratch', {}, { methods });

export const scratch: Functions = { scratch: fn([], () => pad) };
