export interface Difference {
  /** The answer's title, then the way to the field, as in `service: GET job/web > body.TaskGroups.0.Count`. */
  at: string;
  /** Undefined where the field is absent. */
  nomad: unknown;
  ours: unknown;
}

const kindOf = (value: unknown) => (Array.isArray(value) ? 'list' : value === null ? 'null' : typeof value);

/** Every place where two values differ. Lists of different lengths are one difference. */
export function compare(nomad, ours, at: string): Difference[] {
  const kind = kindOf(nomad);
  const isAlike = kind === kindOf(ours) && (kind === 'object' || (kind === 'list' && nomad.length === ours.length));
  if (!isAlike) return nomad === ours ? [] : [{ at, nomad, ours }];
  const keys = new Set([...Object.keys(nomad), ...Object.keys(ours)]);
  return [...keys].flatMap((key) => compare(nomad[key], ours[key], at.endsWith(' ') ? at + key : `${at}.${key}`));
}
