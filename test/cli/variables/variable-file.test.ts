import fc from 'fast-check';
import { expect, test } from 'vitest';
import { variableFromHcl, variableFromJson } from '../../../src/cli/variables/variable-file.ts';
import { formatVariableAsHcl } from '../../../src/render/variables.ts';

test('any items survive being printed as HCL and read back', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 3 }),
    fc.constantFrom(...'${ $${ %{ } " \\ true'.split(' ')),
  );
  const text = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(''));
  const times = { CreateIndex: 3, ModifyIndex: 7, CreateTime: 1.8e18, ModifyTime: 1.8e18 };
  fc.assert(
    fc.property(fc.dictionary(text, text, { minKeys: 1, noNullPrototype: true }), (Items) => {
      const variable = { Namespace: 'default', Path: 'a/b', Items, ...times };
      expect(variableFromHcl({ name: 'a.hcl', text: formatVariableAsHcl(variable) })).toEqual(variable);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('in HCL, items may be a block, numbers are text, and nothing is interpolated', () => {
  const { Items } = variableFromHcl({ name: 'a.hcl', text: 'items {\n  port = 80\n  url = "${HOST}/x"\n}' });
  expect(Items).toEqual({ port: '80', url: '${HOST}/x' });
});

test.each([
  [variableFromHcl, 'item { a = "b" }', 'Did you mean "items"?'],
  [variableFromJson, 'items { a = "b" }', 'add -in hcl'],
  [variableFromJson, '{"a": "b"}', 'Its form is {"Items"'],
  [variableFromJson, '{"Items": {"port": 80}}', 'Items.port must be a string'],
])('a bad file is refused with its cause: %#', (read, text, cause) => {
  expect(() => read({ name: 'spec', text })).toThrow(
    expect.objectContaining({ fullText: expect.stringContaining(cause) }),
  );
});
