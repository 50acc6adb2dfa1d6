/** Takes values from many writers to one reader. A writer waits until its value is dealt with, so none pile up. */
export class Handover<Value> {
  readonly #offers: { readonly value: Value; readonly taken: () => void }[] = [];
  #wake: (() => void) | undefined;
  #outcome: Promise<void> | undefined;
  #isClosed = false;

  readonly give = (value: Value): Promise<void> =>
    new Promise((taken) => {
      if (this.#isClosed) return taken();
      this.#offers.push({ value, taken });
      this.#wake?.();
    });

  /** Yields what is given until `writing` is over, and fails if that does. */
  async *until(writing: Promise<void>): AsyncGenerator<Value> {
    const finish = (): void => {
      this.#outcome = writing;
      this.#wake?.();
    };
    writing.then(finish, finish);
    try {
      for (;;) {
        const [offer] = this.#offers;
        if (offer) {
          yield offer.value;
          this.#offers.shift()?.taken();
        } else if (this.#outcome) return await this.#outcome;
        else
          await new Promise<void>((resolve) => {
            this.#wake = resolve;
          });
      }
    } finally {
      this.#isClosed = true;
      for (const { taken } of this.#offers.splice(0)) taken();
    }
  }
}
