// Each case was given to Nomad 1.11, and the fixture holds what came of it.

import { expect, test } from 'vitest';
import { parseEnvFile } from '../../src/template/env-file.ts';
import { TemplateError } from '../../src/template/error.ts';
import observed from './fixtures/observed.json' with { type: 'json' };
import { attempt } from './support.ts';

function outcomeOf(run) {
  try {
    return run();
  } catch (error) {
    if (error instanceof TemplateError) return { fails: true };
    throw error;
  }
}

test.for(observed.templates)('renders as Nomad does: $template', ({ template, errorOnMissingKey, ...expected }) => {
  const outcome = outcomeOf(() => {
    const rendering = attempt(template, {}, { errorOnMissingKey });
    return rendering.kind === 'rendered' ? { output: rendering.text } : { waits: true };
  });
  expect(outcome).toEqual(expected);
});

test.for(observed.envFiles)('reads an env file as Nomad does: $text', ({ text, ...expected }) => {
  expect(outcomeOf(() => ({ values: parseEnvFile(text) }))).toEqual(expected);
});
