/**
 * Work that must have succeeded once before any of an allocation's tasks starts. Tasks that ask together share an
 * attempt. Its failure is a failed start for each of them, so their restart policies decide whether there is another.
 */
export class SharedSetUp {
  readonly #work: () => Promise<void>;
  #attempt: Promise<void> | undefined;
  #isDone = false;

  constructor(work: () => Promise<void>) {
    this.#work = work;
  }

  get isDone(): boolean {
    return this.#isDone;
  }

  /** The latest attempt, which is begun if there is none. */
  attempt(): Promise<void> {
    this.#attempt ??= this.#work().then(() => {
      this.#isDone = true;
    });
    return this.#attempt;
  }

  /** As `attempt`, but a failure is used up, and whoever asks next tries again. */
  async require(): Promise<void> {
    try {
      await this.attempt();
    } catch (error) {
      this.forget();
      throw error;
    }
  }

  forget(): void {
    this.#attempt = undefined;
  }
}
