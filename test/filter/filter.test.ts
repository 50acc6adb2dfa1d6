import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { UserError } from '../../src/base/errors.ts';
import { compileFilter } from '../../src/filter/filter.ts';

const record = {
  Name: 'web',
  Port: 8080,
  Stop: false,
  Path: '/health',
  Tags: ['all', 'canary-1'],
  Ports: [80, 443],
  Constraints: null,
  Periodic: null,
  Update: { MaxParallel: 1 },
  Meta: { owner: 'ann', city: 'Orléans', 'a/b.c': 'say "hi"' },
  TaskGroups: [{ Name: 'g', Meta: null, Tasks: [{ Driver: 'raw_exec', Config: { args: ['-n', 100] } }] }],
};

function failureOf(expression) {
  try {
    compileFilter(expression)(record);
  } catch (error) {
    expect(error).toBeInstanceOf(UserError);
    expect(error.code).toBe('invalid');
    return error.fullText;
  }
  throw new Error('The filter was accepted.');
}

describe('a filter', () => {
  test.each([
    'Name == web',
    'Name=="w\\x65\\142"',
    'Name == `web`',
    'Meta.city == "Orl\\xc3\\xa9ans" and Meta.city == "Orl\\303\\251ans" and Meta.city == "Orl\\u00e9ans" and Meta.city != "Orl\\u00c3\\u00a9ans"',
    'Name != web.x',
    'Port == 8080 and Port == "8080" and Port == "0x1f90" and Port != -1',
    'Stop == false and Stop == 0 and Stop != T',
    '"canary" not in Tags',
    'all in Tags',
    'Tags contains "canary-1" and Tags not contains x',
    '443 in Ports',
    'we in Name',
    'owner in Meta and ann not in Meta',
    '100 in TaskGroups.0.Tasks.0.Config.args',
    'Name matches "^w" and Name not matches `\\d`',
    'Tags is not empty and Name is not empty and Update is not nil',
    'Tags.0 == all and Tags["1"] == "canary-1" and TaskGroups["0"].Tasks.0.Driver == raw_exec',
    '"/Tags/0" == all and "/Meta/a~1b.c" == "say \\"hi\\""',
    'Path == "/health"',
    'Port == 1 and Port == 2 or Name == web',
    'not (Port == 1 and Name == web)',
    'not not Name == web',
    'Name == web or Nope == 1',
    'any Tags as tag { tag matches "^canary" }',
    'any Tags as i, tag { i == 1 and tag == "canary-1" }',
    'all Ports as _, port { port != 22 } and Name == web',
    'any Meta as key { key == owner }',
    'any Meta as key, value { value == ann and Name == web }',
    'any TaskGroups as g { any g.Tasks as t { t.Driver == raw_exec and t.Config.image is empty } }',
  ])('%s holds, and its negation does not', (expression) => {
    expect(compileFilter(expression)(record)).toBe(true);
    expect(compileFilter(`not (${expression})`)(record)).toBe(false);
  });

  test('binds "not" more tightly than "and"', () => {
    expect(compileFilter('not Port == 1 and Port == 1')(record)).toBe(false);
  });

  test.each([
    'Meta.x',
    'Meta.x.y',
    'Meta.constructor',
    'TaskGroups.0.Meta.x',
    'Constraints',
    'Periodic.Enabled',
    'Tags.5',
  ])('takes %s as absent', (field) => {
    const holding = ['# != a', '# is empty', '# is nil', 'a not in #', '# not matches a', 'all # as x { x == a }'];
    const failing = ['# == a', '# == ""', '# is not empty', 'a in #', '# matches ""', 'any # as x { x != a }'];
    const kept = [...holding, ...failing].filter((form) => compileFilter(form.replace('#', field))(record));
    expect(kept).toEqual(holding);
  });

  test('uses defaults only for fields that the record lacks', () => {
    const isLast = compileFilter('NextAllocation == ""', { defaults: { NextAllocation: '' } });
    expect([{}, { NextAllocation: undefined }, { NextAllocation: 'a1' }].map(isLast)).toEqual([true, true, false]);
  });
});

describe('a bad filter', () => {
  test('is pointed at', () => {
    expect(failureOf('Name = web')).toBe('Invalid filter at column 6: write "==" to compare.\n  Name = web\n       ^');
  });

  test.each([
    ['', 'column 1: expected a field or a value, but the filter ends'],
    ['Name', 'column 5: expected an operator'],
    ["Name == 'web'", 'straight double quotes'],
    ['Name == "web', 'no closing quote'],
    ['Name == web-1', 'column 12'],
    ['Name == 10.0.0.1', 'needs double quotes'],
    ['"web" == Name', 'column 1: expected the name of a field'],
    ['Port > 1', 'cannot compare by size'],
    ['Port == 1 AND Port == 2', 'found "AND"'],
    ['(Port == 1', 'or ")"'],
    ['Tags[0] == a', 'as in Tags.0'],
    ['Name matches "\\w"', 'use backticks'],
    ['Name == "caf\\xe9"', 'column 13: \\xe9 stands for no character'],
    ['Name == "\\ud800"', 'stands for no character'],
    ['Name matches "("', 'not a regular expression'],
    ['any Tags as t, t { t == a }', 'both the key and the value'],
    ['Tag is empty', 'no field "Tag". Did you mean "Tags"?'],
    ['toString == a', 'The fields are Constraints, Meta, Name,'],
    ['Update.MaxParalel == 1', 'no field "Update.MaxParalel". Did you mean "MaxParallel"?'],
    ['any TaskGroups as g { g.Nme == g }', 'no field "TaskGroups.0.Nme"'],
    ['TaskGroups.Name == g', 'TaskGroups is a list'],
    ['Name.x == 1', 'Name is a string'],
    ['Port == abc', 'Port is a number'],
    ['Stop == no', 'Stop is a boolean'],
    ['Tags == a', 'write: "a" in Tags'],
    ['Tags matches a', 'needs a string'],
    ['1 in Port', 'need a list, a map or a string'],
    ['Port is empty', 'needs a list, a map or a string'],
    ['Name is nil', 'never nil'],
    ['any Name as x { x == a }', 'need a list or a map'],
  ])('%s is explained', (expression, message) => {
    expect(failureOf(expression)).toContain(message);
  });

  test('is refused at a limit', () => {
    expect(failureOf('('.repeat(5000))).toContain('levels deep');
    expect(failureOf('x'.repeat(70_000))).toContain('longer than');
    expect(failureOf(`${'all Tags as t {'.repeat(40)} t != x ${'}'.repeat(40)}`)).toContain('rounds');
  });

  test('never ends in anything but a verdict or a UserError', () => {
    const words =
      'Name Tags Meta Port .x .0 == != in not is empty nil matches contains and or any all as _ , ( ) { } [ ] "/Tags" "\\ ` 1 x';
    const expressions = fc
      .array(fc.constantFrom(...words.split(' ')), { maxLength: 8 })
      .map((parts) => parts.join(' '));
    const property = fc.property(fc.oneof(expressions, fc.string()), (expression) => {
      try {
        return typeof compileFilter(expression)(record) === 'boolean';
      } catch (error) {
        return error instanceof UserError;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});
