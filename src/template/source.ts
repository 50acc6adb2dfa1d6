import type { Nanos } from '../base/time.ts';
import type { CatalogSource, KeySource } from './consul-source.ts';
import type { Missing } from './missing.ts';
import type { VaultSource } from './vault-source.ts';

export interface SourceVariableMetadata {
  readonly Namespace: string;
  readonly Path: string;
  readonly CreateIndex: number;
  readonly ModifyIndex: number;
  readonly CreateTime: Nanos;
  readonly ModifyTime: Nanos;
}

export interface SourceVariable extends SourceVariableMetadata {
  readonly Items: Readonly<Record<string, string>>;
}

export interface SourceService {
  readonly ID: string;
  readonly ServiceName: string;
  readonly JobID: string;
  readonly AllocID: string;
  readonly NodeID: string;
  readonly Datacenter: string;
  readonly Address: string;
  readonly Port: number;
  readonly Tags: readonly string[];
}

/** All that a template can learn of the world. Whatever a method throws fails the render, with that message. */
export interface TemplateSource extends CatalogSource, KeySource, VaultSource {
  now(): Nanos;
  /** From 0 up to, but not including, 1. Templates make passwords of it, so it should be unpredictable. */
  random(): number;
  readonly environment: Pick<ReadonlyMap<string, string>, 'get'>;
  /** The job's: where a variable is looked for unless its path ends in `@namespace`. */
  readonly namespace: string;
  file(path: string): string | undefined;
  variable(path: string, namespace: string): SourceVariable | Denied | undefined;
  /** Those that may be listed. It is denied only if there are none, and could be none. */
  variables(prefix: string, namespace: string): readonly SourceVariableMetadata[] | Denied;
  /** The instances of one service in the job's namespace, or of all of them. */
  nomadServices(name?: string): readonly SourceService[];
}

/** The answer to what a template may not ask. It waits for the permission as for anything else. */
export interface Denied {
  readonly denied: Missing;
}
