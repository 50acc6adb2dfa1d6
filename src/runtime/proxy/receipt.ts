// How the agent learns that a proxy follows a plan: once its ports listen, the proxy puts a receipt beside the plan.

import { createHash } from 'node:crypto';

export const receiptFileOf = (planFile: string): string => `${planFile}.receipt`;

export const receiptFor = (planText: string): string => createHash('sha256').update(planText).digest('hex');
