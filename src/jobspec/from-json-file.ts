import { isObject } from '../base/collections.ts';
import { hasErrors, inFileOrder, type Range, type SourceFile } from '../hcl/diagnostic.ts';
import { notJson } from '../hcl/json-syntax/tree.ts';
import type { JobFile } from './from-hcl.ts';
import { decodeJobJson, withUnknownFields } from './from-json.ts';
import type { Path } from './problem.ts';
import { job as schema } from './schema/job.ts';

/** Deeper than any field of a job. What lies beneath is pointed at through the part around it. */
const DEEPEST_LOCATED = 20;

/** Reads a file that holds a job in the API's JSON, alone or as `{"Job": ...}`. */
export function readJsonJobFile(file: SourceFile): JobFile {
  let value: unknown;
  try {
    value = JSON.parse(file.text);
  } catch (error) {
    return { job: undefined, diagnostics: [notJson(file, error)], locate: () => undefined };
  }
  const [wrapper] = Object.entries(isObject(value) ? value : {}).filter(([key]) => key.toLowerCase() === 'job');
  const written = wrapper ? wrapper[1] : value;
  const { job, problems } = decodeJobJson(written);
  let places: ReadonlyMap<string, Range> | undefined;
  const locate = (path: Path): Range | undefined => {
    places ??= placesIn(file);
    return nearest(places, wrapper ? ['Job', ...path] : path);
  };
  const diagnostics = inFileOrder(
    problems.map(({ severity, message, path }) => ({ severity, summary: message, detail: '', range: locate(path) })),
  );
  return { job: hasErrors(diagnostics) ? undefined : withUnknownFields(schema, job, written), diagnostics, locate };
}

/** Names match whatever their case. */
const keyOf = (path: Path): string => JSON.stringify(path).toLowerCase();

const nearest = (places: ReadonlyMap<string, Range>, path: Path): Range | undefined =>
  places.get(keyOf(path)) ?? (path.length > 0 ? nearest(places, path.slice(0, -1)) : undefined);

/** Where each member's name, and each list's item, starts in a text that is known to be JSON. */
function placesIn(file: SourceFile): Map<string, Range> {
  const places = new Map<string, Range>();
  const path: (string | number)[] = [];
  for (const { 0: token, 1: name, index } of file.text.matchAll(
    /("[^"\\]*(?:\\.[^"\\]*)*")\s*:|"[^"\\]*(?:\\.[^"\\]*)*"|[\w.+-]+|\S/g,
  )) {
    const step = path.at(-1);
    if (token === '}' || token === ']') path.pop();
    else if (token === ',') path[path.length - 1] = typeof step === 'number' ? step + 1 : '';
    else {
      if (name) path[path.length - 1] = JSON.parse(name) as string;
      if ((name || typeof step !== 'string') && path.length <= DEEPEST_LOCATED)
        places.set(keyOf(path), { file, start: index, end: index + (name ?? token).length });
      if (token === '{' || token === '[') path.push(token === '[' ? 0 : '');
    }
  }
  return places;
}
