import { linuxPlatform } from './linux.ts';
import type { Platform } from './platform.ts';
import { posixPlatform } from './posix.ts';

let opened: Platform | undefined;

export const thisPlatform = (): Platform =>
  (opened ??= process.platform === 'linux' ? linuxPlatform() : posixPlatform());
