import { chmodSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, readText, writeJson } from '../files.ts';
import { makePrivateFolder } from '../folders.ts';
import type { Holder } from './holders.ts';
import { type ExtraHost, hostsText } from './hosts.ts';

/** A task's place in its group's namespace, as of its last start. */
export interface Member {
  readonly task: string;
  readonly holderId: string;
  readonly extraHosts: readonly ExtraHost[];
}

interface Contents {
  readonly holder?: Holder;
  readonly members: readonly Member[];
}

/** What a node keeps on disk of one allocation's network: its holder, who has joined it, and the files that they share. */
export class NetworkRecord {
  readonly hostsFile: string;
  readonly resolverFile: string;
  readonly #folder: string;
  readonly #file: string;
  #contents: Contents;

  constructor(recordsFolder: string) {
    // No task's name gives a file that begins with a dot.
    this.#folder = join(recordsFolder, '.network');
    this.#file = join(this.#folder, 'record.json');
    this.hostsFile = join(this.#folder, 'hosts');
    this.resolverFile = join(this.#folder, 'resolv.conf');
    this.#contents = readJson<Contents>(this.#file) ?? { members: [] };
  }

  /** True from before a holder is asked for until it has been removed, so that none is ever forgotten. */
  get mayHaveHolder(): boolean {
    return existsSync(this.#file);
  }

  /** The last that ran, which may be gone. */
  get holder(): Holder | undefined {
    return this.#contents.holder;
  }

  member(task: string): Member | undefined {
    return this.#contents.members.find((each) => each.task === task);
  }

  expectHolder(): void {
    this.#save(this.#contents);
  }

  setHolder(holder: Holder): void {
    this.#save({ ...this.#contents, holder });
  }

  setMember(member: Member): void {
    const others = this.#contents.members.filter(({ task }) => task !== member.task);
    this.#save({ ...this.#contents, members: [...others, member] });
  }

  setResolvers(text: string): void {
    this.#share(this.resolverFile, text);
  }

  remove(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #save(contents: Contents): void {
    const { holder, members } = contents;
    const extraHosts = members.flatMap((member) => member.extraHosts);
    makePrivateFolder(this.#folder);
    if (holder) this.#share(this.hostsFile, hostsText(holder, extraHosts));
    writeJson(this.#file, contents);
    this.#contents = contents;
  }

  /** Written in place, since a task that has the file mounted would not see one that took its name. */
  #share(path: string, text: string): void {
    if (readText(path) === text) return;
    makePrivateFolder(this.#folder);
    writeFileSync(path, text);
    chmodSync(path, 0o644);
  }
}
