import type { Page } from './pages/page.ts';
import type { Session } from './session.ts';
import { allocationsPage } from './views/allocations.ts';
import { deploymentsPage } from './views/deployments.ts';
import { evaluationsPage } from './views/evaluations.ts';
import { eventsPage } from './views/events.ts';
import { jobsPage } from './views/jobs.ts';
import { namespacesPage } from './views/namespaces.ts';
import { nodesPage } from './views/nodes.ts';
import { servicesPage } from './views/services.ts';

/** A page that `:` opens. */
export interface View {
  readonly name: string;
  readonly shortNames: readonly string[];
  readonly open: (session: Session) => Page;
}

/** The dashboard opens on the first. */
export const VIEWS: readonly [View, ...View[]] = [
  { name: 'allocations', shortNames: ['alloc', 'allocs', 'a'], open: allocationsPage },
  { name: 'jobs', shortNames: ['j'], open: jobsPage },
  { name: 'nodes', shortNames: ['no'], open: nodesPage },
  { name: 'services', shortNames: ['svc', 's'], open: servicesPage },
  { name: 'deployments', shortNames: ['dp', 'd'], open: deploymentsPage },
  { name: 'evaluations', shortNames: ['evals', 'eval'], open: evaluationsPage },
  { name: 'events', shortNames: ['ev', 'e'], open: eventsPage },
  { name: 'namespaces', shortNames: ['ns'], open: namespacesPage },
];
