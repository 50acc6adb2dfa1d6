/**
 * Has V8 shrink its heap, which takes some tens of milliseconds. Left alone, it may keep for good what a busy spell made
 * it take. The session is within this process, and opens no port.
 */
export async function releaseMemory(): Promise<void> {
  if (!process.features.inspector) return;
  const session = new (await import('node:inspector/promises')).Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  // The answer comes from inside the inspector, which must have returned before its session ends.
  await new Promise((resolve) => setImmediate(resolve));
  session.disconnect();
}
