import { UserError } from '../../base/errors.ts';
import { DEFAULT_NAMESPACE } from '../../model/record.ts';
import { systemClock } from '../../system/clock.ts';
import { TemplateError } from '../../template/error.ts';
import { parseTemplate } from '../../template/parse.ts';
import { renderTemplate } from '../../template/render.ts';
import type { TemplateSource } from '../../template/source.ts';
import { fromData } from '../../template/value.ts';

function onlyInJobs(): never {
  throw new Error("only a job's template can look that up");
}

const NO_LOOK_UPS: TemplateSource = {
  now: () => systemClock.now(),
  random: Math.random,
  environment: new Map(),
  namespace: DEFAULT_NAMESPACE,
  file: onlyInJobs,
  variable: onlyInJobs,
  variables: onlyInJobs,
  nomadServices: onlyInJobs,
  consulInstances: onlyInJobs,
  meshEntrances: onlyInJobs,
  consulServices: onlyInJobs,
  consulNodes: onlyInJobs,
  ownNodeName: onlyInJobs,
  key: onlyInJobs,
  keyNames: onlyInJobs,
  secret: onlyInJobs,
  secrets: onlyInJobs,
};

/** Reads a command's `-template`, and gives a function that fills it with what the API answered. */
export function compileTemplateFlag(text: string): (answer: unknown) => string {
  const template = explained(() => parseTemplate(text));
  return (answer) => {
    // Indexes and times are integers in Go, and would print as 1.7e+18 otherwise.
    const data = JSON.parse(JSON.stringify(answer), (_, value) => (Number.isInteger(value) ? BigInt(value) : value));
    const rendering = explained(() => renderTemplate(template, NO_LOOK_UPS, { dot: fromData(data) }));
    if (rendering.kind === 'rendered') return rendering.text;
    throw unworkable(`It needs ${rendering.missing.map(({ what }) => what).join(', ')}.`);
  };
}

function explained<Result>(attempt: () => Result): Result {
  try {
    return attempt();
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    throw unworkable(`At line ${error.line}, column ${error.column}: ${error.message}`);
  }
}

const unworkable = (why: string): UserError => new UserError('The template does not work.', { code: 'invalid', why });
