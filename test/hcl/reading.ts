import { formatDiagnostic, textOf } from '../../src/hcl/diagnostic.ts';
import { readDocument } from '../../src/hcl/document.ts';
import { toJson } from '../../src/hcl/value.ts';

export const read = (text, options = {}) => readDocument({ name: 'test.hcl', text }, options);

/** The body of a file that must have no problems. */
export function bodyOf(text, options = {}) {
  const { body, diagnostics } = read(text, options);
  if (diagnostics.length > 0) throw new Error(diagnostics.map(formatDiagnostic).join('\n'));
  return body;
}

export const attributesOf = (body) =>
  Object.fromEntries(body.attributes.map(({ name, value }) => [name, toJson(value)]));

export const resultOf = (expression, options = {}) => attributesOf(bodyOf(`x = ${expression}\n`, options)).x;

/** Each problem as its summary and the text that it points at. */
export const problemsOf = (text, options = {}) =>
  read(text, options).diagnostics.map(({ summary, range }) => [summary, range && textOf(range)]);

export const messagesOf = (text, options = {}) => read(text, options).diagnostics.map(formatDiagnostic).join('\n');
