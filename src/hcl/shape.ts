import { didYouMean, plural } from '../base/words.ts';
import type { Problems } from './problems.ts';
import type { BlockSyntax, BodySyntax, Expression } from './syntax.ts';

/** What one of the language's own blocks, such as `variable` or `dynamic`, may hold. */
export interface Shape {
  readonly labels: number;
  readonly attributes: readonly string[] | 'any';
  readonly required?: readonly string[];
  readonly blocks?: readonly string[];
}

export function checkShape(block: BlockSyntax, shape: Shape, problems: Problems): void {
  const { type, labels, labelRanges, headerRange, body } = block;
  const { attributes, required = [], blocks = [] } = shape;
  if (labels.length !== shape.labels) {
    const summary = `${labels.length < shape.labels ? 'Missing name' : 'Extraneous label'} for ${type}`;
    problems.error(
      labelRanges[shape.labels] ?? headerRange,
      summary,
      `All ${type} blocks must have ${plural(shape.labels, 'label')}.`,
    );
  }
  for (const { name, nameRange } of body.attributes) {
    if (attributes === 'any' || attributes.includes(name)) continue;
    problems.error(
      nameRange,
      'Unsupported argument',
      `An argument named "${name}" is not expected here.${didYouMean(name, attributes)}`,
    );
  }
  for (const name of required.filter((candidate) => !expressionOf(body, candidate))) {
    problems.error(
      headerRange,
      'Missing required argument',
      `The argument "${name}" is required, but no definition was found.`,
    );
  }
  for (const inner of body.blocks.filter((candidate) => !blocks.includes(candidate.type))) {
    const detail = `Blocks of type "${inner.type}" are not expected here.${didYouMean(inner.type, blocks)}`;
    problems.error(inner.typeRange, 'Unsupported block type', detail);
  }
}

export const expressionOf = (body: BodySyntax, name: string): Expression | undefined =>
  body.attributes.find((attribute) => attribute.name === name)?.expression;

export const blocksOf = (body: BodySyntax, type: string): BlockSyntax[] =>
  body.blocks.filter((block) => block.type === type);
