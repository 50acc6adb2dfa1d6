import { TemplateError } from '../template/error.ts';
import { parseTemplate } from '../template/parse.ts';
import type { Template as Parsed } from '../template/syntax.ts';
import type { Template } from './types.ts';

/** Undefined if its `data` has a mistake, which is for `checkTemplates` to tell of. */
export function parsedIfSound({ EmbeddedTmpl, LeftDelim, RightDelim }: Template): Parsed | undefined {
  try {
    return parseTemplate(EmbeddedTmpl, { left: LeftDelim, right: RightDelim });
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}
