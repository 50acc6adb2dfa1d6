import { type FSWatcher, readFileSync, renameSync, watch, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { messageOf, messageWithoutPath } from '../../../base/errors.ts';
import { type Destination, destinationsOf, PLAN_FORMAT, type ProxyPlan } from '../plan.ts';
import { receiptFileOf, receiptFor } from '../receipt.ts';
import type { ProxyLog } from './log.ts';

/**
 * Hands over the plan now, and each good one that replaces it, and leaves a receipt when `onPlan` is done.
 * Throws if the first is no good.
 */
export function followPlan(path: string, log: ProxyLog, onPlan: (plan: ProxyPlan) => unknown): FSWatcher {
  const handOver = (): void => {
    const text = readFileSync(path, 'utf8');
    void Promise.resolve(onPlan(planIn(text))).then(() => leaveReceipt(path, text, log));
  };
  let watcher: FSWatcher | undefined;
  try {
    // The folder, since each plan is a new file; and before reading, so that none is missed.
    watcher = watch(dirname(path), (_, name) => {
      if (name !== null && name !== basename(path)) return;
      try {
        handOver();
      } catch (error) {
        log.warn(`keeping the last plan, since ${path} cannot be used: ${messageWithoutPath(error)}`);
      }
    });
    handOver();
    return watcher.on('error', (error) => log.warn(`cannot watch ${path}: ${messageOf(error)}`));
  } catch (error) {
    watcher?.close();
    throw new Error(`Cannot follow the plan in ${path}: ${messageWithoutPath(error)}`);
  }
}

function leaveReceipt(path: string, planText: string, log: ProxyLog): void {
  const receipt = receiptFileOf(path);
  try {
    writeFileSync(`${receipt}.new`, receiptFor(planText));
    renameSync(`${receipt}.new`, receipt);
  } catch (error) {
    log.warn(`cannot write ${receipt}: ${messageWithoutPath(error)}`);
  }
}

function planIn(text: string): ProxyPlan {
  const plan = JSON.parse(text);
  if (plan?.format !== PLAN_FORMAT) throw new Error(`its format is ${plan?.format}, and not ${PLAN_FORMAT}`);
  if (!isWhole(plan)) throw new Error('a part of it is missing');
  return plan;
}

function isWhole({ listeners, drainMs }: ProxyPlan): boolean {
  const isDestination = ({ service, targets, connectTimeoutMs }: Destination): boolean =>
    typeof service === 'string' && connectTimeoutMs > 0 && targets.every((target) => 'port' in target);
  try {
    return (
      drainMs >= 0 &&
      listeners.every(
        (each) => ('port' in each.bind || 'path' in each.bind) && destinationsOf(each).every(isDestination),
      )
    );
  } catch {
    return false;
  }
}
