/** Runs steps one at a time in the order of the calls, since MPI matches calls by their order. */
export class Turns {
  #last: Promise<void> = Promise.resolve();

  /** `preparing` goes on while earlier steps run. If it fails, that is for `step` to find. */
  async take<P, T>(preparing: Promise<P>, step: (preparing: Promise<P>) => Promise<T>): Promise<T> {
    const earlier = this.#last;
    let pass = (): void => {};
    this.#last = new Promise((resolve) => {
      pass = resolve;
    });
    await Promise.allSettled([earlier, preparing]);
    return step(preparing).finally(pass);
  }
}
