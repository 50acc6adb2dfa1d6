import { expect, test } from 'vitest';
import { attributesOf, bodyOf, messagesOf, read } from './reading.ts';

test.each([
  ['a = "${X:-y}"', 'write $${X:-y}.'],
  ['a = <<E\n${#list[@]}\nE\n', 'write $${#list[@]}.'],
  ['count = {{ count }}', 'unrendered Jinja or Levant'],
  ['{% if x %}\na = 1\n{% endif %}', 'unrendered Jinja or Levant'],
  ['count = [[ .web.count ]]', 'unrendered Jinja or Levant'],
  ['a = "[[ env "A" ]]"', 'unrendered Jinja or Levant'],
  ['a = var.image', 'The file declares no var.image. To declare it, add: variable "image" {}'],
  ['a = local.tags', 'To declare it, add: locals { tags = ... }'],
  ['locals { tags = 1 }\na = local.tag', 'The file declares no local.tag. Did you mean "tags"?'],
  ['a = “x”', 'typographic (curly) quote, U+201C'],
  ['a = ["x”]\n', 'typographic (curly) quote, U+201D'],
  ['job "x” {\n}', 'typographic (curly) quote, U+201D'],
  ['a\u00a0= 1', 'no-break space'],
  ['a = \u200b1', 'invisible'],
  ['a = –1', 'typographic dash'],
  ['a ＝ 1', 'only looks like "="'],
])('%j is explained', (text, hint) => {
  expect(messagesOf(text)).toContain(hint);
});

test.each(['a = "{{ key }}" ?', 'a = [["x"]] ?'])('%j is not taken for a template or an old file', (text) => {
  expect(messagesOf(text)).not.toMatch(/Jinja|HCL1|^$/);
});

test('a BOM, CRLF, tabs and no final newline change nothing', () => {
  expect(attributesOf(bodyOf('\uFEFFa\t= [ # é\r\n\t"ü",\r\n]\r\nb = 1'))).toEqual({ a: ['ü'], b: 1 });
});

test('a heredoc keeps CRLF, with a warning', () => {
  const { body, diagnostics } = read('a = <<E\r\nx\r\nE\r\n');
  expect(attributesOf(body)).toEqual({ a: 'x\r\n' });
  expect(diagnostics).toMatchObject([{ severity: 'warning', summary: 'Heredocs keep their CRLF line endings' }]);
});

test.each([
  ['<<EOT  ', 'There are spaces or tabs after its marker'],
  ['<<-EOT\t\r', 'There are spaces or tabs after its marker'],
  ['<<EOT # note', 'There is text after its marker'],
  ['<< EOT', 'There is a space before its marker'],
  ["<<'EOT'", 'Its marker takes no quotes'],
])('a heredoc that starts with %j is one error, which names the cause', (opening, cause) => {
  const { diagnostics } = read(`a = ${opening}\nit's {not} code\nEOT\nb = 1\n`);
  expect(diagnostics).toMatchObject([{ detail: expect.stringContaining(cause) }]);
});
