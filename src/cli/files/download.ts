import { messageOf } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';

const LONGEST_DOWNLOAD_MS = 30_000;
const MOST_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

export const isUrl = (path: string): boolean => /^https?:\/\//i.test(path);

/** An address without its password and its query, which is often a signature. */
export function nameOfUrl(address: string): string {
  if (!URL.canParse(address)) return address;
  const { origin, pathname } = new URL(address);
  return origin + pathname;
}

/** The body at an address, as it arrives. Throws the reason, as a sentence. The time limit is for all of it. */
export async function* download(address: string, limitMs = LONGEST_DOWNLOAD_MS): AsyncGenerator<Uint8Array> {
  if (!URL.canParse(address)) throw new Error('It is not a valid URL.');
  const signal = AbortSignal.timeout(limitMs);
  try {
    const response = await follow(new URL(address), signal);
    if (response.status === 200) return yield* response.body ?? [];
    await response.body?.cancel();
    throw new Error(`The server answered ${printable(`${response.status} ${response.statusText}`).trim()}.`);
  } catch (error) {
    if (signal.aborted) throw new Error(`It did not arrive within ${limitMs / 1000} s.`, { cause: error });
    // `fetch` says only that it failed. The cause says why.
    const cause = error instanceof TypeError && error.cause;
    const first = cause instanceof AggregateError ? cause.errors[0] : cause;
    throw first ? new Error(`The download failed: ${printable(messageOf(first)).trim()}.`, { cause }) : error;
  }
}

async function follow(first: URL, signal: AbortSignal): Promise<Response> {
  let url = first;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    // A password is for the server that the person named, and for no other.
    const headers = url.origin === first.origin ? basicAuthorization(first) : {};
    const response = await fetch(url.origin + url.pathname + url.search, { headers, signal, redirect: 'manual' });
    const location = REDIRECTS.includes(response.status) && response.headers.get('location');
    if (!location) return response;
    await response.body?.cancel();
    url = redirectFrom(url, location);
  }
  throw new Error(`The server redirected more than ${MOST_REDIRECTS} times.`);
}

/** A job runs programs, so one that was asked for over HTTPS must not arrive without it. */
export function redirectFrom(url: URL, location: string): URL {
  const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
  if (next && (next.protocol === 'https:' || next.protocol === url.protocol)) return next;
  const allowed = url.protocol === 'https:' ? 'HTTPS' : 'HTTP or HTTPS';
  throw new Error(`The server redirected to ${printable(location.replace(/\?.*/s, ''))}, which is not ${allowed}.`);
}

function basicAuthorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  return { Authorization: `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64')}` };
}
