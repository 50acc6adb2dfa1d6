import type { KeySource } from './consul-source.ts';
import type { SourceVariable, TemplateSource } from './source.ts';
import type { StandIn } from './stand-in-path.ts';
import type { VaultSource } from './vault-source.ts';

type OfTheNode = 'now' | 'random' | 'environment' | 'namespace' | 'file' | keyof KeySource | keyof VaultSource;

/** What the cluster lets one task's templates look up. */
export interface TaskData extends Omit<TemplateSource, OfTheNode> {
  standIn(service: StandIn): StandInStore;
  /** Calls back when an answer that was given may have changed. Returns a way to stop. */
  watch(onChange: () => void): () => void;
}

/** The variables of the job's namespace that stand in for a service's data, by the names that the service would use. */
export interface StandInStore {
  read(name: string): SourceVariable | undefined;
  names(prefix: string): readonly string[];
}
