import { expect } from 'vitest';
import type { Witness } from './witness.ts';

const LAST_WORD = 'the-end';

/**
 * Keeps the last event of each record that `story` changes. The agents take different steps to the same state, so the
 * events before it do not pair up. Nor do those of evaluations that the story did not name.
 */
export async function withEvents(agent: Witness, story: () => Promise<void>) {
  const enough = new AbortController();
  const response = await agent.open('GET event/stream?namespace=*', { signal: enough.signal });
  let text = '';
  const reading = (async () => {
    for await (const part of response.body.pipeThrough(new TextDecoderStream())) text += part;
  })().catch((error) => expect(error.name).toBe('AbortError'));

  try {
    await story();
    await agent.open(`PUT acl/policy/${LAST_WORD}`, { body: { Name: LAST_WORD, Rules: 'node { policy = "read" }' } });
    await expect.poll(() => text.includes(LAST_WORD) && text.endsWith('\n')).toBe(true);
  } finally {
    enough.abort();
    await reading;
  }

  const events = text
    .trimEnd()
    .split('\n')
    .flatMap((line) => JSON.parse(line).Events ?? []);
  const last = new Map(events.map((event) => [`${event.Topic} ${agent.named(event.Key)}`, event]));
  agent.chapter = 'events';
  agent.keep('the stream', response, '');
  for (const [title, event] of last)
    if (title !== 'Evaluation <id>') agent.keep(title, { status: 200, headers: [] }, event);
}
