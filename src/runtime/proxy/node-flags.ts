/**
 * For `node FLAGS dist/proxy.cjs PLAN_FILE`. Left alone, V8 sizes its heap by the machine and not by the task, and a
 * busy proxy takes three times the memory. program/garbage.ts calls the collector.
 */
export const PROXY_NODE_FLAGS: readonly string[] = ['--max-semi-space-size=1', '--v8-pool-size=1', '--expose-gc'];
