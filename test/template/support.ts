import { emptySource } from '../../src/template/empty-source.ts';
import { parseTemplate } from '../../src/template/parse.ts';
import { renderTemplate } from '../../src/template/render.ts';
import type { TemplateSource } from '../../src/template/source.ts';
import observed from './fixtures/observed.json' with { type: 'json' };

/** The cluster in which the fixture's cases were observed. */
export const sourceWith = (changes: Partial<TemplateSource> = {}): TemplateSource => ({
  ...emptySource('default'),
  now: () => Date.UTC(2024, 1, 29, 15, 4, 5, 250) * 1e6,
  random: () => 0.5,
  environment: new Map(Object.entries({ COLOUR: 'blue', EMPTY: '' })),
  namespace: 'default',
  file: () => undefined,
  variable: (path, namespace) => observed.variables.find((each) => each.Path === path && each.Namespace === namespace),
  variables: (prefix, namespace) =>
    observed.variables.filter((each) => each.Path.startsWith(prefix) && each.Namespace === namespace),
  nomadServices: (name) => observed.services.filter((each) => name === undefined || each.ServiceName === name),
  secret: (path) => (path === 'a' ? { found: { Data: { key: 'text' } } } : { missing: { what: path } }),
  secrets: () => ({ found: [] }),
  ...changes,
});

export const attempt = (text, changes = {}, options = {}) =>
  renderTemplate(parseTemplate(text), sourceWith(changes), options);

export function render(text, changes = {}) {
  const rendering = attempt(text, changes);
  if (rendering.kind !== 'rendered') throw new Error(`Waiting for ${JSON.stringify(rendering.missing)}`);
  return rendering.text;
}
