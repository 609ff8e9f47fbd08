// The free parts of a stretch of memory, handed out by best fit.

export interface Block {
  readonly address: number;
  readonly bytes: number;
}

export class Gaps {
  /** By address. No two touch. */
  readonly #gaps: { address: number; bytes: number }[];

  constructor(whole: Block) {
    this.#gaps = [{ ...whole }];
  }

  get largest(): number {
    return this.#gaps.reduce((most, gap) => Math.max(most, gap.bytes), 0);
  }

  /** Undefined if no gap is large enough. */
  take(bytes: number): Block | undefined {
    let best: { address: number; bytes: number } | undefined;
    for (const gap of this.#gaps) if (gap.bytes >= bytes && gap.bytes < (best?.bytes ?? Infinity)) best = gap;
    if (!best) return undefined;
    const block = { address: best.address, bytes };
    best.address += bytes;
    best.bytes -= bytes;
    if (best.bytes === 0) this.#gaps.splice(this.#gaps.indexOf(best), 1);
    return block;
  }

  giveBack({ address, bytes }: Block): void {
    const gaps = this.#gaps;
    const position = gaps.findLastIndex((gap) => gap.address < address) + 1;
    const [before, after] = [gaps[position - 1], gaps[position]];
    if (after?.address === address + bytes) bytes += gaps.splice(position, 1)[0].bytes;
    if (before && before.address + before.bytes === address) before.bytes += bytes;
    else gaps.splice(position, 0, { address, bytes });
  }
}
