import { allocationsPage } from './allocations.ts';
import type { Page } from './page.ts';
import type { Session } from './session.ts';

/** A page that `:` opens. */
export interface View {
  readonly name: string;
  readonly shortNames: readonly string[];
  readonly open: (session: Session) => Page;
}

/** The dashboard opens on the first. */
export const VIEWS: readonly [View, ...View[]] = [
  { name: 'allocations', shortNames: ['alloc', 'allocs', 'a'], open: allocationsPage },
];
