import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { bytesOf, textOf } from '../../src/template/bytes.ts';
import { parseEnvFile } from '../../src/template/env-file.ts';
import { TemplateError } from '../../src/template/error.ts';
import { FUNCTIONS } from '../../src/template/functions/table.ts';
import { parseTemplate } from '../../src/template/parse.ts';
import { renderTemplate } from '../../src/template/render.ts';
import { attempt, render, sourceWith } from './support.ts';

function faultOf(run) {
  try {
    run();
  } catch (error) {
    if (error instanceof TemplateError) return `${error.line}:${error.column} ${error.message}`;
    throw error;
  }
  return undefined;
}

const withEnvironment = (VALUE) => ({ environment: new Map([['VALUE', VALUE]]) });

describe('mistakes', () => {
  test.for([
    ['a\n  {{ toUper "a" }}', '2:6 function "toUper" not defined. Did you mean "toUpper"?'],
    ['{{ default 1 2 }}', '1:4 function "default" not defined. Did you mean "sprig_default"?'],
    ['{{ sprig_env "A" }}', '1:4 function "sprig_env" not defined. Did you mean "env"?'],
    ['\n{{ range 3 }}\n{{ if . }}{{ end }}', '2:4 this "range" has no "end"'],
    ['{{ env "A" }\n', '1:12 unexpected "}"'],
    ['{{ $name := 1 }}{{ $nmae }}', '1:20 undefined variable "$nmae". Did you mean "$name"?'],
    ['{{ plugin "x" }}', '1:4 function "plugin" is refused, since it would run a program with the agent\'s rights'],
    ['{{ writeToFile }}', '1:4 function "writeToFile" is refused, since it would write files with the agent\'s rights'],
    [`{{ ${'('.repeat(300)} }}`, '1:255 the template is more than 250 levels deep'],
  ])('in the text are found by parsing: %s', ([text, fault]) => {
    expect(faultOf(() => parseTemplate(text))).toBe(fault);
  });

  test.for([
    ['{{ define "a" }}\n {{ len 1 }}{{ end }}{{ template "a" }}', '2:5 len: an integer has no length'],
    ['{{ (nomadVar "other").k | toUpper }}', 'must be a string, but is a NomadVarItem (add .Value for its text)'],
    ['{{ range nomadService "db" }}{{ .IP }}{{ end }}', 'NomadService has no field IP; it has ID, Name, Node, Address'],
    ['{{ caLeaf "a" }}', '1:4 caLeaf: the local cluster has no certificate authority'],
    ['{{ sockaddr "GetPrivateIP" }}', 'sockaddr: this function is not supported by nomadish'],
    ['{{ sprig_b64dec "!" }}', 'the text is not valid Base64'],
    ['{{ (sprig_dict).constructor.name }}', 'cannot read .name of no value'],
  ])('in running are placed and named: %s', ([text, fault]) => {
    expect(faultOf(() => render(text))).toContain(fault);
  });

  test('do not show the value that caused them', () => {
    const calls = ['parseInt', 'parseFloat', 'parseBool', 'parseJSON', 'parseYAML', 'base64Decode', 'add 1', 'eq 1'];
    for (const call of calls) {
      const fault = faultOf(() => render(`{{ env "VALUE" | ${call} }}`, withEnvironment('[hunter2')));
      expect(fault).toMatch(/^1:18 /);
      expect(fault).not.toContain('hunter2');
    }
    for (const line of [
      'hunter2',
      'hunter2!=1',
      'A="hunter2',
      'A="hunter2\\q"',
      'A=hunter2\tx',
      'A="hunter2\\u0000"',
    ]) {
      const fault = faultOf(() => parseEnvFile(`A=1\n\n${line}`));
      expect(fault).toMatch(/^3:1 line 3 /);
      expect(fault).not.toContain('hunter2');
    }
  });

  test('of the source fail the render with its message', () => {
    const file = () => {
      throw new Error('that is outside the allocation');
    };
    expect(faultOf(() => render('{{ file "../x" }}', { file }))).toBe('1:4 file: that is outside the allocation');
  });

  test('are the only way for any call of any function to fail', () => {
    const operands = [
      'nil',
      '2',
      '-1',
      '1.5',
      '"a"',
      '""',
      '(sprig_list 1 "a")',
      '(sprig_dict "a" 1)',
      'nomadServices',
    ];
    const lists = fc.sample(fc.array(fc.constantFrom(...operands), { maxLength: 3 }), { seed: 1, numRuns: 30 });
    const names = [...FUNCTIONS.keys()].filter((name) => !/bcrypt|htpasswd/.test(name));
    const faults = names.flatMap((name) =>
      lists.map((list) => faultOf(() => attempt(`{{ ${name} ${list.join(' ')} }}`))),
    );
    expect(faults.filter((fault) => fault?.includes('too deeply'))).toEqual([]);
    expect(faults).toContain(undefined);
  });

  test('are the only way for any text to fail', () => {
    const pieces =
      '{{ {{ }} }} {{- -}} if else end range with define block $x := = , . .a ( ) | "a" 1 print /* */ " nil';
    const texts = fc.array(fc.constantFrom(' ', ' ', ...pieces.split(' ')), { maxLength: 20 });
    const holds = (parts) => /^\d+:\d+ ./.test(faultOf(() => attempt(`{{${parts.join(' ')}}}`)) ?? '1:1 none');
    fc.assert(fc.property(texts, holds), { seed: 1, numRuns: 2000 });
  });
});

describe('what is missing', () => {
  test('is named once each, with a command that would supply it', () => {
    const text = `{{ with nomadVar "a" }}{{ end }}{{ nomadVar "a" }}{{ nomadVar "b@prod" }}{{ nomadVarListSafe "c" }}`;
    expect(attempt(text)).toMatchObject({
      kind: 'waiting',
      missing: [
        { what: 'variable "a"', remedy: 'nomadish var put a', items: [] },
        { what: 'variable "b" in namespace "prod"', remedy: 'nomadish var put -namespace=prod b', items: [] },
        { what: 'any variable under "c"', remedy: 'nomadish var put c/NAME', items: [] },
      ],
    });
  });

  test('is waited for even where using it fails', () => {
    expect(attempt('{{ (nomadVar "a").port.Value | parseInt }}').kind).toBe('waiting');
    expect(render('{{ (nomadVar "app/db").port.Value | parseInt | add 1 }}')).toBe('5433');
  });

  test('is not waited for on a branch that is not taken', () => {
    expect(render('{{ if nomadVarExists "a" }}{{ nomadVar "a" }}{{ else }}none{{ end }}')).toBe('none');
  });
});

describe('a runaway template fails', () => {
  const double = (call) => `{{ $x := "ab" }}{{ range 60 }}{{ $x = ${call} }}{{ end }}{{ $x }}`;
  test.for([
    ['{{ range 9000000000 }}{{ end }}', 'limit of 5 million steps'],
    ['{{ loop 9000000000 }}', 'limit of 5 million steps'],
    [double('sprig_list $x $x'), 'limit of 5 million steps'],
    [double('print $x $x'), 'limit of 16 Mi characters'],
    [`{{ range 9000000 }}${'text'.repeat(1000)}{{ end }}`, 'limit of 16 Mi characters'],
    ['{{ sprig_repeat 9000000000 "a" }}', 'limit of 16 Mi characters'],
    ['{{ $x := sprig_repeat 90000 "a" }}{{ replaceAll "a" $x $x }}', 'limit of 16 Mi characters'],
    ['{{ printf "%900000000d" 1 }}', 'may be 10000 at most'],
    ['{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', 'more than 250 levels deep'],
    ['{{ define "a" }}{{ executeTemplate "a" }}{{ end }}{{ template "a" }}', 'more than 250 levels deep'],
    ['{{ $d := sprig_dict }}{{ sprig_set $d "self" $d | toJSON }}', 'a value holds itself'],
    ['{{ print (sprig_repeat 90000 "[") (sprig_repeat 90000 "]") | parseJSON }}', 'nests too deeply'],
  ])('%s', ([text, fault]) => {
    expect(faultOf(() => render(text))).toContain(fault);
  });

  test('by the clock, which a short one never meets', () => {
    let glances = 0;
    const slow = { now: () => glances++ * 2e9 };
    expect(faultOf(() => render('{{ range 1000000 }}{{ end }}', slow))).toContain('limit of 3 seconds');
    expect(render('{{ range 1000 }}{{ end }}done', slow)).toBe('done');
  });

  test('that looks past many variables for one', () => {
    const text = `{{ $a := 1 }}${'{{ $b := 1 }}'.repeat(2000)}{{ range 30000 }}{{ $a }}{{ end }}`;
    expect(faultOf(() => render(text))).toContain('limit of 5 million steps');
  });

  test('that is too long to read', () => {
    expect(faultOf(() => render('{{1}}'.repeat(170_000)))).toContain('limit of 500000 words and symbols');
    const declarations = Array.from({ length: 1001 }, (_, at) => `{{ $v${at} := 1 }}`);
    expect(faultOf(() => render(declarations.join('')))).toContain('more than 1000 variables');
  });
});

describe('choosing instances by a key', () => {
  const [model] = sourceWith().nomadServices('db');
  const instances = Array.from({ length: 6 }, (_, Port) => ({
    ...model,
    ID: `id-${Port}`,
    Port,
    Tags: [`t${Port % 2}`],
  }));
  const choose = (count, key, name, all = instances) =>
    render(`{{ range nomadService ${count} "${key}" "${name}" }}{{ .Port }}{{ end }}`, { nomadServices: () => all });

  test('spreads keys over all of them', () => {
    expect(new Set(Array.from({ length: 60 }, (_, key) => choose(1, key, 'db'))).size).toBe(6);
  });

  test('keeps the others in order when one goes', () => {
    const [first, ...others] = choose(9, 'key', 'db');
    const left = instances.filter(({ Port }) => String(Port) !== first).toReversed();
    expect(others).toHaveLength(5);
    expect(choose(2, 'key', 'db', left)).toBe(others.slice(0, 2).join(''));
  });

  test('chooses among those with the tag', () => {
    expect([...choose(3, 'key', 't1.db')].sort().join('')).toBe('135');
  });
});

test.for([
  ['{{ timestamp }} {{ timestamp "unix" }}', '2024-02-29T15:04:05Z 1709219045'],
  ['{{ timestamp "Mon Monday Jan January _2 002 1 01 06" }}', 'Thu Thursday Feb February 29 060 2 02 24'],
  ['{{ timestamp "3:04:05.00 PM pm MST -07:00 5.9" }}', '3:04:05.25 PM pm UTC +00:00 5.2'],
  ['{{ define "a" }}<{{ . }}>{{ end }}{{ executeTemplate "a" "x" | toUpper }}', '<X>'],
  ['{{ parseYAML "a: {b: 1}" | toJSON }} {{ index (parseYAML "1: x") 1 }}', '{"a":{"b":1}} x'],
  ['{{ sprig_list "a" "b" | join "," | indent (add 1 1) }}', '  a,b'],
  ['{{ sprig_randInt 10 20 }}', '15'],
])('%s gives %s', ([text, output]) => {
  expect(render(text)).toBe(output);
});

test('other delimiters leave the usual ones as text', () => {
  const template = parseTemplate('{{ a }} [[- env "COLOUR" -]] [[/* c */]]!', { left: '[[', right: ']]' });
  expect(renderTemplate(template, sourceWith())).toEqual({ kind: 'rendered', text: '{{ a }}blue!' });
});

test('a file is read through the source, and not as a template', () => {
  expect(render('{{ file "local/a" }}', { file: (path) => `{{ ${path} }}` })).toBe('{{ local/a }}');
});

test('any bytes survive decoding from Base64', () => {
  const holds = (array) => {
    const bytes = Buffer.from(array);
    const text = render(`é😀{{ base64Decode "${bytes.toString('base64')}" }}`);
    return bytesOf(text).equals(Buffer.concat([Buffer.from('é😀'), bytes])) && textOf(bytesOf(text)) === text;
  };
  fc.assert(fc.property(fc.uint8Array({ maxLength: 40 }), holds), { seed: 1, numRuns: 300 });
});

test('any text survives toYAML, toJSON and an env file', () => {
  const unit = fc.constantFrom(...'ab1 \n\t:#-"\'\\é😀|', 'word word word word word word word word word');
  const holds = (value) => {
    const through = (text) => render(text, withEnvironment(value));
    expect(through('{{ (sprig_dict "k" (env "VALUE") "z" 1 | toYAML | parseYAML).k }}')).toBe(value);
    expect(parseEnvFile(through('A={{ env "VALUE" | toJSON }}'))).toEqual({ A: value });
  };
  fc.assert(fc.property(fc.string({ unit }), holds), { seed: 1, numRuns: 400 });
});
