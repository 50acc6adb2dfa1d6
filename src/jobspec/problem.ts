/** The way from a job to one of its parts, such as `['TaskGroups', 0, 'Count']`. */
export type Path = readonly (string | number)[];

export interface Problem {
  readonly severity: 'error' | 'warning';
  readonly message: string;
  readonly path: Path;
}

/** `TaskGroups[0].Count`. */
export const formatPath = (path: Path): string =>
  path.map((step, index) => (typeof step === 'number' ? `[${step}]` : index === 0 ? step : `.${step}`)).join('');
