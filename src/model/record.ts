/** Every stored record says which write made it and which last changed it. */
export interface Indexed {
  readonly CreateIndex: number;
  readonly ModifyIndex: number;
}

/** For a record that is not stored yet. The store fills the indexes in. */
export const UNSTORED: Indexed = { CreateIndex: 0, ModifyIndex: 0 };

export type StringMap = Readonly<Record<string, string>>;

export const DEFAULT_NAMESPACE = 'default';
export const ALL_NAMESPACES = '*';

/** A job's id is unique only within its namespace. */
export interface JobKey {
  readonly Namespace: string;
  readonly JobID: string;
}

export const keyOfJob = (job: { readonly Namespace: string; readonly ID: string }): JobKey => ({
  Namespace: job.Namespace,
  JobID: job.ID,
});

/** The key as one string. A namespace's name holds no slash, so this is unambiguous. */
export const jobKey = ({ Namespace, JobID }: JobKey): string => `${Namespace}/${JobID}`;

export const shortId = (id: string): string => id.slice(0, 8);
