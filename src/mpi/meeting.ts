// The start of a call that all ranks make together. They compare envelopes first, so a mistake throws on every rank.
import { ClarrayError, DTypeError, ShapeError } from "../core/errors.js";
import { range, sameShape, showShape } from "../core/shape.js";
import type { ArrayType } from "../graph/primitive.js";
import { ENVELOPE_BYTES, NO_ARRAY, seal, unseal } from "./envelope.js";
import type { Ledger } from "./ledger.js";
import { finish, type Link } from "./link.js";
import { roomFor } from "./staging.js";
import { Turns } from "./turns.js";

const FAILED = "a call that failed";

/** What a rank brings to a call. */
export interface Offer {
  readonly call: string;
  readonly type: ArrayType;
}

/** Refuses arrays that differ in dtype, or in shape from an axis on. */
export function checkAlike(operation: string, types: readonly ArrayType[], fromAxis: 0 | 1): void {
  const [first] = types;
  for (const [rank, { dtype, shape }] of types.entries()) {
    if (dtype !== first.dtype) {
      throw new DTypeError(`${operation}: rank 0 has ${first.dtype} and rank ${rank} has ${dtype}. Use astype first.`);
    }
    if (shape.length !== first.shape.length || !sameShape(shape.slice(fromAxis), first.shape.slice(fromAxis))) {
      throw new ShapeError(
        `${operation}: rank 0 has the shape ${showShape(first.shape)} and rank ${rank} has ${showShape(shape)}. ` +
          `They must ${fromAxis === 0 ? "be the same" : "differ only in the first axis"}.`,
      );
    }
  }
}

export class Meetings {
  readonly #link: Link;
  readonly #ledger: Ledger;
  readonly #turns = new Turns();

  constructor(link: Link, ledger: Ledger) {
    this.#link = link;
    this.#ledger = ledger;
  }

  /** Tells the other ranks that this one's call has failed, and then rejects. */
  decline(error: unknown): Promise<never> {
    return this.hold(Promise.reject(error), () => Promise.reject(error));
  }

  /** Runs `move` with every rank's array type when all have come to the same call. */
  hold<O extends Offer, T>(offering: Promise<O>, move: (offer: O, types: ArrayType[]) => Promise<T>): Promise<T> {
    const link = this.#link;
    return this.#turns.take(offering, async (preparing) => {
      const { call, type } = await preparing.catch(() => ({ call: FAILED, type: NO_ARRAY }));
      const all = roomFor(link.size * ENVELOPE_BYTES);
      this.#ledger.collectives++;
      const sharing = link.share(seal({ call, dtype: type.dtype, shape: type.shape }), all);
      await finish(link, sharing, 0, () => this.#ledger.checkCollective(call));
      const offer = await preparing;
      const envelopes = range(link.size).map((rank) => unseal(all, rank));
      const odd = envelopes.findIndex((envelope) => envelope.call !== call);
      if (odd < 0) return move(offer, envelopes);
      const { call: theirs } = envelopes[odd];
      throw new ClarrayError(
        theirs === FAILED
          ? `${call}: it failed on rank ${odd}, whose own error says why.`
          : `${call}: rank ${odd} called ${theirs} instead. All ranks must make the same calls in the same order.`,
      );
    });
  }
}
