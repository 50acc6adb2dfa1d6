import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const SIZE_MB = 256;

/** A small file system. The run has a mount namespace of its own, so nobody else sees it. */
export class Disk {
  readonly folder: string;
  readonly #ballast: string;
  #toppingUp: NodeJS.Timeout | undefined;

  constructor(folder: string) {
    this.folder = folder;
    this.#ballast = join(folder, 'ballast');
    mkdirSync(folder);
    execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${SIZE_MB}m,mode=755`, 'tmpfs', folder]);
  }

  get isFull() {
    return this.#toppingUp !== undefined;
  }

  /** What the agent frees is soon taken too. */
  fill() {
    const block = Buffer.alloc(2 ** 20);
    const topUp = () => {
      try {
        for (;;) appendFileSync(this.#ballast, block);
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      }
    };
    topUp();
    this.#toppingUp ??= setInterval(topUp, 100);
  }

  free() {
    clearInterval(this.#toppingUp);
    this.#toppingUp = undefined;
    rmSync(this.#ballast, { force: true });
  }

  unmount() {
    this.free();
    execFileSync('umount', ['--lazy', this.folder]);
  }
}
