// The outlines of the language's own blocks.

import { type BlockOutline, ONLY_ARGUMENTS, type Outline } from './parse.ts';

const blockOf = (labels: number, inside: Outline): BlockOutline => ({ labels, inside: () => inside });

const VALIDATION: Outline = { ...ONLY_ARGUMENTS, stringsOf: (name) => (name === 'condition' ? 'template' : 'text') };

const VARIABLE: Outline = {
  blockNamed: (type) => (type === 'validation' ? blockOf(0, VALIDATION) : undefined),
  stringsOf: (name) => (name === 'type' ? 'expression' : 'text'),
};

const DECLARATIONS = new Map([
  ['variable', blockOf(1, VARIABLE)],
  ['variables', blockOf(0, { ...ONLY_ARGUMENTS, stringsOf: () => 'text' })],
  ['locals', blockOf(0, ONLY_ARGUMENTS)],
]);

export const withDeclarations = (outline: Outline): Outline => ({
  blockNamed: (type) => DECLARATIONS.get(type) ?? outline.blockNamed(type),
});

/** Lets a `dynamic` block make any block of the outline. */
export function withDynamic(outline: Outline): Outline {
  const inside = ([made = '']: readonly string[]): Outline => ({
    blockNamed: (type) =>
      type === 'content' ? blockOf(0, outline.blockNamed(made)?.inside([]) ?? ONLY_ARGUMENTS) : undefined,
    stringsOf: (name) => (name === 'iterator' ? 'expression' : 'template'),
  });
  return { blockNamed: (type) => (type === 'dynamic' ? { labels: 1, inside } : outline.blockNamed(type)) };
}
