/** Each has `generate(dice)`, which makes an input, and `check(input)`, which throws if that shows a fault. */
export const TARGETS = {
  hcl: () => import('./hcl.ts'),
  template: () => import('./template.ts'),
  filter: () => import('./filter.ts'),
  api: () => import('./api/target.ts'),
};
