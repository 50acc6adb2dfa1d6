import type { TemplateSource } from './source.ts';

/** What the cluster lets one task's templates look up. */
export interface TaskData extends Omit<TemplateSource, 'now' | 'random' | 'environment' | 'namespace' | 'file'> {
  /** Calls back when an answer that was given may have changed. Returns a way to stop. */
  watch(onChange: () => void): () => void;
}
