import type { Rule } from './fields.ts';

type Complaint<Value> = string | ((value: Value) => string);

export const must =
  <Value>(holds: (value: Value) => boolean, complaint: Complaint<Value>): Rule<Value> =>
  (value) =>
    holds(value) ? undefined : typeof complaint === 'string' ? complaint : complaint(value);

export const present = (complaint: string): Rule<string> => must((value) => value !== '', complaint);

export const atLeast = (min: number, complaint: Complaint<number>): Rule<number> =>
  must((value) => value >= min, complaint);

export const between = (min: number, max: number, complaint: Complaint<number>): Rule<number> =>
  must((value) => value >= min && value <= max, complaint);

/** The complaint is followed by the value and the choices. An empty string among them means "may be left out". */
export const oneOf = (words: readonly string[], complaint: string): Rule<string> =>
  must(
    (value) => words.includes(value),
    (value) => `${complaint}: ${JSON.stringify(value)} (must be one of: ${words.filter(Boolean).join(', ')})`,
  );

/** Whether a path, relative to a task's folder, leads out of its allocation's folder. */
function escapesAllocation(path: string): boolean {
  let depth = 1;
  for (const step of path.split('/')) {
    if (step === '..') depth--;
    else if (step !== '' && step !== '.') depth++;
    if (depth < 0) return true;
  }
  return false;
}

export const staysInAllocation = (subject: string): Rule<string> =>
  must((path) => !escapesAllocation(path), `${subject} escapes allocation directory`);
