/** The connection of someone who follows a job, once it has been lost. */
export interface Link {
  /** How messages name it. */
  readonly cluster: string;
  readonly outages: number;
  readonly isLost: boolean;
}

export type Linked<State> = State & { readonly link?: Link };
