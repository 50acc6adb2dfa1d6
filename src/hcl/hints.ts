// Advice on files that are not quite what they seem.

import { type Diagnostic, lineAt, positionAt, type SourceFile } from './diagnostic.ts';
import { readHcl1 } from './hcl1/read.ts';
import { tokenize } from './lexer.ts';
import { Problems } from './problems.ts';

/** `{{ x }}`, `{% x %}`, `{# x #}` or `[[ x ]]`. A list of lists, as in `[["a"]]`, is not one. */
const TEMPLATE_MARKER =
  /\{\{|\{%|\{#.{0,200}#\}|\[\[-?\s*(?:[.$]|\/\*|[a-zA-Z]\w{0,40}(?:\s+[^\s,\]+*/=<>?&|!%-]|\s+-?\]\]))/;
const QUOTED = /"(?:[^"\\]|\\.){0,1000}"/g;
const LONGEST_LINE = 2000;

const UNRENDERED = 'This looks like an unrendered Jinja or Levant template. Render it first, and use the result.';
const OLD_SYNTAX = 'The file reads as HCL1, the syntax of older Nomad versions: to run it as it is, add -hcl1.';

/** Adds a sentence to the first syntax error that it explains. */
export function withHints(file: SourceFile, diagnostics: readonly Diagnostic[]): readonly Diagnostic[] {
  const templated = diagnostics.find(isOnTemplatedLine);
  const explained = templated ?? (readsAsHcl1(file) ? diagnostics[0] : undefined);
  return diagnostics.map((each) =>
    each === explained ? { ...each, detail: `${each.detail} ${templated ? UNRENDERED : OLD_SYNTAX}` } : each,
  );
}

/** Markers inside strings are ordinary: a `template` block is full of them. */
function isOnTemplatedLine({ range }: Diagnostic): boolean {
  if (!range) return false;
  const line = lineAt(range.file, positionAt(range.file, range.start).line);
  const text = line.text.slice(0, LONGEST_LINE);
  const isInInterpolation = /\$\{(?!\{)/.test(text.slice(0, range.start - line.start));
  // A marker with quotes of its own, as in "[[ env "A" ]]", breaks the string around it.
  const breaksString = /"[^"]*(?:\{\{|\[\[)[^"\]}]*"\w/.test(text);
  return !isInInterpolation && (breaksString || TEMPLATE_MARKER.test(text.replace(QUOTED, '""')));
}

function readsAsHcl1(file: SourceFile): boolean {
  const problems = new Problems();
  return problems.withinLimits(() => problems.recover(() => readHcl1(file, problems))) !== undefined;
}

/** Nomad keeps the carriage returns of a heredoc, and so do we, or one file would make two different jobs. */
export function crlfHeredocWarning(file: SourceFile): Diagnostic | undefined {
  if (!file.text.includes('\r\n') || !file.text.includes('<<')) return undefined;
  const opening = tokenize(file).find(({ type, end }) => type === 'open-heredoc' && file.text[end - 2] === '\r');
  return (
    opening && {
      severity: 'warning',
      summary: 'Heredocs keep their CRLF line endings',
      detail: 'A shell script or an env file may break on them. If they are not meant, save this file with LF endings.',
      range: { ...opening, end: opening.end - 2 },
    }
  );
}
