import { messageOf } from '../base/errors.ts';
import { fail, TemplateError } from './error.ts';
import { Evaluator, type RenderOptions } from './evaluator.ts';
import type { Missing } from './missing.ts';
import type { TemplateSource } from './source.ts';
import type { Template } from './syntax.ts';

export type Rendering =
  /** `text` may hold bytes that are not UTF-8: write it out through `bytesOf`. */
  | { readonly kind: 'rendered'; readonly text: string }
  | { readonly kind: 'waiting'; readonly missing: readonly Missing[] };

/** Goes on past what is missing, so as to name as much of it as it can at once. Throws a `TemplateError`. */
export function renderTemplate(template: Template, source: TemplateSource, options: RenderOptions = {}): Rendering {
  const evaluator = new Evaluator(template, guarded(source), options);
  try {
    const text = evaluator.render();
    if (evaluator.missing.length === 0) return { kind: 'rendered', text };
  } catch (error) {
    // Once something is missing, a failure may be no more than the result of that.
    if (!(error instanceof TemplateError) || evaluator.missing.length === 0) throw error;
  }
  return { kind: 'waiting', missing: evaluator.missing };
}

/** What the source throws is a fault of the render. Anything else that is thrown is a bug. */
export const guarded = (source: TemplateSource): TemplateSource =>
  new Proxy(source, {
    get(target, name) {
      const member: unknown = attempt(() => Reflect.get(target, name));
      return typeof member === 'function' ? (...args: unknown[]) => attempt(() => member.apply(target, args)) : member;
    },
  });

function attempt<Result>(ask: () => Result): Result {
  try {
    return ask();
  } catch (error) {
    return fail(messageOf(error));
  }
}
