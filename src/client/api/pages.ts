import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import type { Api, Query } from './api.ts';

export interface PageRequest {
  readonly filter?: string;
  /** Absent or zero: all that there is. */
  readonly perPage?: number;
  readonly token?: string;
}

export interface Page<Row> {
  readonly rows: readonly Row[];
  readonly nextToken: string | undefined;
}

export async function readPage<Row>(api: Api, path: string, page: PageRequest, more?: Query): Promise<Page<Row>> {
  const { filter, perPage, token } = page;
  try {
    const query = { ...more, filter, per_page: perPage, next_token: token };
    const { value, nextToken } = await api.call<Row[] | null>(path, { query });
    return { rows: value ?? [], nextToken };
  } catch (cause) {
    if (!(filter && cause instanceof UserError && cause.code === 'invalid')) throw cause;
    throw new UserError(`The filter does not work: ${printable(filter)}`, {
      code: 'invalid',
      why: cause.message,
      next: 'Filters name the fields that -json shows, as in: Datacenter == "dc1"',
      cause,
    });
  }
}
