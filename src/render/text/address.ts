import { hostAndPort } from '../../base/address.ts';
import { printable } from './layout.ts';

/** `host:port`, with an IPv6 address in brackets. Port 0 means that there is none. */
export const formatAddress = (host: string, port: number): string =>
  printable(port === 0 ? host : hostAndPort({ host, port }));
