import type { Attribute, Block, Body } from './body.ts';
import { requireString } from './convert.ts';
import { evaluate } from './evaluator/evaluate.ts';
import { pairsOf } from './evaluator/loop.ts';
import { bind, type Scope } from './evaluator/scope.ts';
import { explaining, type HclError, type Problems, problem } from './problems.ts';
import { blocksOf, checkShape, expressionOf, type Shape } from './shape.ts';
import type { AttributeSyntax, BlockSyntax, BodySyntax, Expression } from './syntax.ts';
import { isSequence, kindOf, object, type Value } from './value.ts';

const DYNAMIC: Shape = {
  labels: 1,
  attributes: ['for_each', 'iterator', 'labels'],
  required: ['for_each'],
  blocks: ['content'],
};
/** A generated block costs more than an expression, here and for whoever decodes it. */
const STEPS_PER_GENERATED_BLOCK = 16;

/** Evaluates every attribute, and replaces each `dynamic` block by those that it makes. */
export function expandBody({ attributes, blocks, range, syntax }: BodySyntax, scope: Scope, problems: Problems): Body {
  scope.budget.spend(1, range);
  const evaluated = attributes.map((attribute) => evaluateAttribute(attribute, scope, problems));
  const expanded: Block[] = [];
  for (const block of blocks) {
    if (block.type !== 'dynamic') expanded.push(expandBlock(block, scope, problems));
    else for (const made of problems.recover(() => expandDynamic(block, scope, problems)) ?? []) expanded.push(made);
  }
  return { attributes: evaluated, blocks: expanded, range, syntax };
}

function expandBlock(block: BlockSyntax, scope: Scope, problems: Problems): Block {
  const { type, labels, body, typeRange, labelRanges, headerRange } = block;
  return { type, labels, body: expandBody(body, scope, problems), typeRange, labelRanges, headerRange };
}

function evaluateAttribute(
  { name, nameRange, expression }: AttributeSyntax,
  scope: Scope,
  problems: Problems,
): Attribute {
  const value = problems.recover(() => evaluate(expression, scope));
  if (value !== undefined) scope.budget.spendOn(value, expression.range);
  return { name, value, nameRange, valueRange: expression.range };
}

function expandDynamic(block: BlockSyntax, scope: Scope, problems: Problems): Block[] {
  checkShape(block, DYNAMIC, problems);
  const { body, headerRange } = block;
  const [[type], [typeRange], forEach] = [block.labels, block.labelRanges, expressionOf(body, 'for_each')];
  if (type === undefined || !typeRange || !forEach) return [];
  const content = contentOf(block);
  const iterator = iteratorName(expressionOf(body, 'iterator')) ?? type;
  const labelList = expressionOf(body, 'labels');
  return evaluatePairs(forEach, scope).map(([key, value]) => {
    scope.budget.spend(STEPS_PER_GENERATED_BLOCK, headerRange);
    const round = bind(scope, iterator, object(Object.entries({ key, value })));
    const labels = labelList ? evaluateLabels(labelList, round) : [];
    const labelRanges = labels.map(() => labelList?.range ?? headerRange);
    return { type, labels, body: expandBody(content, round, problems), typeRange, labelRanges, headerRange };
  });
}

function contentOf({ body, headerRange }: BlockSyntax): BodySyntax {
  const [content, extra] = blocksOf(body, 'content');
  const rule = 'A dynamic block must have exactly one nested block of type "content", with no labels.';
  if (!content) throw problem(headerRange, 'Missing dynamic content block', rule);
  if (extra) throw problem(extra.headerRange, 'Extraneous dynamic content block', rule);
  if (content.labels.length > 0) throw problem(content.headerRange, 'Extraneous label for content', rule);
  return content.body;
}

function iteratorName(expression: Expression | undefined): string | undefined {
  if (!expression || expression.kind === 'name') return expression?.name;
  throw problem(
    expression.range,
    'Invalid dynamic iterator name',
    'Dynamic iterator must be a single variable name, without quotes.',
  );
}

function evaluatePairs(forEach: Expression, scope: Scope): (readonly [Value, Value])[] {
  const collection = evaluate(forEach, scope);
  const pairs = pairsOf(collection);
  if (pairs) return pairs;
  const detail = `Cannot use a ${kindOf(collection)} value in for_each. An iterable collection is required.`;
  throw problem(forEach.range, 'Invalid dynamic for_each value', detail);
}

function evaluateLabels(expression: Expression, scope: Scope): string[] {
  const labels = evaluate(expression, scope);
  scope.budget.spendOn(labels, expression.range);
  const invalid = (cause: string): HclError =>
    problem(expression.range, 'Invalid dynamic block label', `Cannot use this value as labels: ${cause}.`);
  if (!isSequence(labels)) throw invalid('a list of strings is required');
  return explaining(() => labels.items.map(requireString), invalid);
}
