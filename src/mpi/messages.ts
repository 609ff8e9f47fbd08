// Arrays from one rank to another. A send doesn't wait for its receiver, so two ranks may both send first.
import { setTimeout } from "node:timers/promises";
import type { NDArray } from "../array/ndarray.js";
import { ClarrayError } from "../core/errors.js";
import type { Node } from "../graph/node.js";
import { bytesIn, ENVELOPE_BYTES, seal, unseal } from "./envelope.js";
import type { Ledger } from "./ledger.js";
import { finish, hurry, isDone, type Link, type Request, TAGS } from "./link.js";
import { arrayOf, bytesOfNode, giveBack, type Room, roomFor } from "./staging.js";
import { Turns } from "./turns.js";

/** A send polls for about as long as its transfer should take, and then lets it go on in the background. */
const EXPECTED_BYTES_PER_MS = 1e6;
/** With more than this on its way, a send does wait. */
const MAX_BACKLOG_BYTES = 1 << 30;

export class Messages {
  readonly #link: Link;
  readonly #ledger: Ledger;
  readonly #sending = new Turns();
  readonly #receiving = new Map<number, Turns>();
  readonly #backlog: Request[] = [];
  readonly #backlogRooms: Room[] = [];
  #backlogBytes = 0;
  #delivering = false;
  /** Sent to this rank by itself, and not yet asked for. */
  #toSelf = 0;

  constructor(link: Link, ledger: Ledger) {
    this.#link = link;
    this.#ledger = ledger;
  }

  send(node: Node, to: number): Promise<void> {
    const link = this.#link;
    if (to === link.rank) this.#toSelf++;
    return this.#sending.take(bytesOfNode(node), async (downloading) => {
      const bytes = await downloading;
      if (this.#backlogBytes > MAX_BACKLOG_BYTES) await this.#deliver(true);
      const envelope = seal({ call: "send", dtype: node.dtype, shape: node.shape });
      const requests = [envelope, bytes].flatMap((part) => link.send(part, to, TAGS.message));
      this.#ledger.sent[to]++;
      this.#backlog.push(...requests);
      this.#backlogRooms.push(bytes);
      this.#backlogBytes += ENVELOPE_BYTES + bytes.length;
      await hurry(link, this.#backlog, bytes.length / EXPECTED_BYTES_PER_MS);
      if (this.isDelivered() || this.#delivering) return;
      this.#delivering = true;
      this.#deliver(false).finally(() => {
        this.#delivering = false;
      });
    });
  }

  receive(from: number): Promise<NDArray> {
    const link = this.#link;
    const turns = this.#receiving.get(from) ?? new Turns();
    this.#receiving.set(from, turns);
    return turns.take(Promise.resolve(), async () => {
      if (from === link.rank) {
        if (this.#toSelf === 0) throw new ClarrayError(`receive: rank ${from} has sent itself nothing. Send first.`);
        this.#toSelf--;
      }
      const envelope = roomFor(ENVELOPE_BYTES);
      await finish(link, link.receive(envelope, from, TAGS.message), 0, () => this.#ledger.checkSender(from));
      const type = unseal(envelope);
      const bytes = roomFor(bytesIn(type));
      await finish(link, link.receive(bytes, from, TAGS.message), bytes.length);
      this.#ledger.received[from]++;
      return arrayOf(bytes, type);
    });
  }

  isDelivered(): boolean {
    if (!isDone(this.#backlog)) return false;
    for (const room of this.#backlogRooms.splice(0)) giveBack(room);
    this.#backlogBytes = 0;
    return true;
  }

  /** In the background it doesn't keep the process alive: the ledger delivers what is left at the end. */
  async #deliver(ref: boolean): Promise<void> {
    for (; !this.isDelivered(); await setTimeout(1, undefined, { ref })) this.#ledger.checkReceivers();
  }
}
