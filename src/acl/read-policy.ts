import { didYouMean } from '../base/words.ts';
import type { Attribute, Block, Body } from '../hcl/body.ts';
import { type Diagnostic, hasErrors, inFileOrder, type Range, type SourceFile } from '../hcl/diagnostic.ts';
import { readHcl1 } from '../hcl/hcl1/read.ts';
import { Problems } from '../hcl/problems.ts';
import { DENY, type Rule, type Subject, VOCABULARY, variableName, vocabularyOf } from './capabilities.ts';
import { bodyFromJson } from './json-body.ts';

export interface ReadPolicy {
  /** None if there is an error. */
  readonly rules: readonly Rule[];
  readonly diagnostics: readonly Diagnostic[];
}

interface LabelRule {
  readonly shape: RegExp;
  readonly advice: string;
  readonly example: string;
}

const DASHED = { shape: /^[a-zA-Z0-9*-]{1,128}$/, advice: 'It takes 1 to 128 letters, digits, - and *.' };

/** The blocks that have a label. */
const LABELS: Readonly<Partial<Record<Subject, LabelRule>>> = {
  namespace: { ...DASHED, example: 'default' },
  host_volume: { ...DASHED, example: '*' },
  node_pool: { shape: /^[\w*-]{1,128}$/, advice: 'It takes 1 to 128 letters, digits, -, _ and *.', example: 'default' },
  path: { shape: /^[^/]/, advice: 'It cannot be empty, or start with a slash.', example: 'project/*' },
};

const TOP_LEVEL = Object.keys(VOCABULARY).filter((name) => name !== 'path') as Subject[];

/** Policies are HCL1, as in Nomad, so they have no expressions, and the case of a block's or argument's name is free. */
export function readPolicy(file: SourceFile): ReadPolicy {
  const problems = new Problems();
  const rules = problems.withinLimits(() =>
    problems.recover(() => {
      const isJson = file.text.trimStart().startsWith('{');
      const hasLabel = (type: string): boolean => Object.hasOwn(LABELS, type.toLowerCase());
      return rulesIn(isJson ? bodyFromJson(file, hasLabel) : readHcl1(file, problems), problems);
    }),
  );
  return { rules: (!hasErrors(problems.list) && rules) || [], diagnostics: inFileOrder(problems.list) };
}

function rulesIn(body: Body, problems: Problems): Rule[] {
  refuseOthers(body, [], TOP_LEVEL, problems);
  if (body.blocks.length + body.attributes.length === 0) {
    problems.error(undefined, 'The policy has no rules', 'A rule looks like: namespace "default" { policy = "read" }');
  }
  return TOP_LEVEL.flatMap((subject) => {
    const blocks = blocksNamed(body, subject);
    if (!LABELS[subject]) refuseRepeats(blocks, problems);
    return blocks.flatMap((block) => {
      const rule = ruleOf(subject, block, problems);
      return [rule, ...(subject === 'namespace' ? variableRules(rule.pattern, block.body, problems) : [])];
    });
  });
}

function variableRules(namespace: string, body: Body, problems: Problems): Rule[] {
  const blocks = blocksNamed(body, 'variables');
  refuseRepeats(blocks, problems);
  return blocks.flatMap((block) => {
    labelOf(block, undefined, problems);
    refuseOthers(block.body, [], ['path'], problems);
    const rules = blocksNamed(block.body, 'path').map((path) => ruleOf('path', path, problems));
    if (rules.length === 0) {
      problems.error(block.headerRange, 'Missing path block', 'Add one, such as: path "*" { capabilities = ["read"] }');
    }
    return rules.map((rule) => ({ ...rule, pattern: variableName(namespace, rule.pattern) }));
  });
}

function ruleOf(subject: Subject, block: Block, problems: Problems): Rule {
  const { capabilities, shorthands, implied = {} } = vocabularyOf(subject);
  const policies = Object.keys(shorthands);
  const names = [...(policies.length > 0 ? ['policy'] : []), ...(capabilities.length > 0 ? ['capabilities'] : [])];
  refuseOthers(block.body, names, subject === 'namespace' ? ['variables'] : [], problems);
  if (capabilities.length === 0 && block.body.attributes.length === 0) {
    problems.error(block.headerRange, 'Missing policy', `Add one, such as: ${subject} { policy = "read" }`);
  }

  const known = (kind: string, choices: readonly string[], { valueRange }: Attribute, word: unknown): string[] => {
    if (typeof word === 'string' && choices.includes(word)) return [word];
    const advice = didYouMean(String(word), choices) || ` The choices are ${choices.join(', ')}.`;
    const found = typeof word === 'string' ? `"${word}" is not a ${kind} of ${subject}.` : `A ${kind} is a string.`;
    problems.error(placeOf(String(word), valueRange), `Unknown ${kind}`, found + advice);
    return [];
  };
  const granted = block.body.attributes.flatMap((attribute) => {
    const { value, valueRange } = attribute;
    const name = attribute.name.toLowerCase();
    if (!names.includes(name) || (value === '' && capabilities.length > 0)) return [];
    if (name === 'policy') {
      return known('policy', [...policies, DENY], attribute, value).flatMap((word) => shorthands[word] ?? word);
    }
    if (value && typeof value === 'object' && 'items' in value) {
      return value.items.flatMap((word) => known('capability', [...capabilities, DENY], attribute, word));
    }
    problems.error(valueRange, 'List required', `Use brackets, as in: capabilities = ["${capabilities[0]}"]`);
    return [];
  });
  return {
    subject,
    pattern: labelOf(block, LABELS[subject], problems),
    capabilities: [...new Set(granted.flatMap((capability) => [capability, ...(implied[capability] ?? [])]))],
  };
}

function labelOf(
  { type, labels, labelRanges, headerRange }: Block,
  rule: LabelRule | undefined,
  problems: Problems,
): string {
  const [label] = labels;
  const extra = labelRanges[rule ? 1 : 0];
  if (extra) problems.error(extra, 'Extra label', `A ${type} block has ${rule ? 'one label' : 'no label'}.`);
  if (rule && label === undefined) {
    problems.error(headerRange, 'Missing label', `Say which it is for, as in: ${type} "${rule.example}"`);
  } else if (rule && !rule.shape.test(label ?? '')) problems.error(labelRanges[0], `Invalid ${type}`, rule.advice);
  return label ?? '';
}

const blocksNamed = ({ blocks }: Body, name: string): Block[] =>
  blocks.filter(({ type }) => type.toLowerCase() === name);

function refuseRepeats(blocks: readonly Block[], problems: Problems): void {
  for (const { type, headerRange } of blocks.slice(1)) {
    problems.error(headerRange, `Duplicate ${type} block`, 'Only one is allowed here. Merge the two.');
  }
}

/** Nomad passes over an unknown name inside a rule, so that a misspelt `deny` denies nothing. We refuse it. */
function refuseOthers(body: Body, attributes: readonly string[], blocks: readonly string[], problems: Problems): void {
  const expected = [...attributes, ...blocks];
  const refuse = (kind: string, name: string, range: Range): void => {
    const advice = expected.includes(name.toLowerCase())
      ? ` It is ${kind === 'block' ? `an argument: ${name} = ...` : `a block: ${name} { ... }`}`
      : didYouMean(name, expected) || ` The choices are ${expected.join(', ')}.`;
    problems.error(range, `Unsupported ${kind}`, `No ${kind} named "${name}" is expected here.${advice}`);
  };
  for (const { name, nameRange } of body.attributes) {
    if (!attributes.includes(name.toLowerCase())) refuse('argument', name, nameRange);
  }
  for (const { type, typeRange } of body.blocks) {
    if (!blocks.includes(type.toLowerCase())) refuse('block', type, typeRange);
  }
}

/** Where a word of a list stands, or else the whole list. */
function placeOf(word: string, within: Range): Range {
  const start = within.file.text.indexOf(`"${word}"`, within.start);
  return start < 0 || start >= within.end ? within : { ...within, start, end: start + word.length + 2 };
}
