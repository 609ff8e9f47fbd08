// Counts each rank's calls. A rank that ends tells the others its counts, so that nobody waits for it in vain.
import { asBytes } from "../core/dtype.js";
import { ClarrayError } from "../core/errors.js";
import { range } from "../core/shape.js";
import { isDone, type Link, type Request, TAGS } from "./link.js";

interface Farewell {
  readonly rank: number;
  readonly collectives: number;
  /** To and from the rank that is told. */
  readonly sent: number;
  readonly received: number;
}

const FAREWELL_NUMBERS = 4;

export class Ledger {
  /** How many this rank has begun. */
  collectives = 0;
  /** By rank: the messages that have been handed to MPI, and those that have arrived whole. */
  readonly sent: number[];
  readonly received: number[];
  readonly #link: Link;
  readonly #farewells = new Map<number, Farewell>();
  readonly #inbox = new Float64Array(FAREWELL_NUMBERS);
  #listening: Request[] | undefined;

  constructor(link: Link) {
    this.#link = link;
    this.sent = Array(link.size).fill(0);
    this.received = Array(link.size).fill(0);
  }

  checkCollective(operation: string): void {
    const gone = [...this.#heard().values()].find(({ collectives }) => collectives < this.collectives);
    if (gone) throw new ClarrayError(`${operation}: rank ${gone.rank} has ended without it. Every rank must call it.`);
  }

  checkSender(rank: number): void {
    if (this.#heard().get(rank)?.sent !== this.received[rank]) return;
    throw new ClarrayError(`receive: rank ${rank} has ended, and has nothing more for rank ${this.#link.rank}.`);
  }

  checkReceivers(): void {
    const gone = [...this.#heard().values()].find(({ rank, received }) => received < this.sent[rank]);
    if (gone)
      throw new ClarrayError(`send: rank ${gone.rank} has ended without receiving from rank ${this.#link.rank}.`);
  }

  /** Blocks until every rank has ended, and meanwhile keeps `isDelivered` moving. */
  close(isDelivered: () => boolean): void {
    const link = this.#link;
    const farewells = range(link.size)
      .filter((rank) => rank !== link.rank)
      .flatMap((rank) => {
        const counts = Float64Array.of(link.rank, this.collectives, this.sent[rank], this.received[rank]);
        return link.send(asBytes(counts), rank, TAGS.farewell);
      });
    if (this.sent[link.rank] > this.received[link.rank]) {
      throw new ClarrayError(`send: rank ${link.rank} has ended without receiving from itself.`);
    }
    const pause = new Int32Array(new SharedArrayBuffer(4));
    for (;;) {
      const [delivered, everyoneEnded] = [isDelivered(), this.#heard().size === link.size - 1];
      this.checkReceivers();
      if (isDone(farewells) && delivered && everyoneEnded) return;
      if (delivered) Atomics.wait(pause, 0, 0, 1);
      else link.yieldCore();
    }
  }

  #heard(): ReadonlyMap<number, Farewell> {
    while (this.#farewells.size < this.#link.size - 1) {
      this.#listening ??= this.#link.receive(asBytes(this.#inbox), undefined, TAGS.farewell);
      if (!isDone(this.#listening)) break;
      const [rank, collectives, sent, received] = this.#inbox;
      this.#farewells.set(rank, { rank, collectives, sent, received });
      this.#listening = undefined;
    }
    return this.#farewells;
  }
}
