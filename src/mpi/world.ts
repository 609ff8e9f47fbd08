// The ranks of a job, and what they do with arrays together.
import { defineMethods } from "../array/define.js";
import { NDArray, nodeOf } from "../array/ndarray.js";
import type { TreeLike } from "../array/tree.js";
import { named } from "../core/call.js";
import { checkChoice, checkWhole } from "../core/check.js";
import { bytesOf, type DType, isUnsigned, partOf, signedOfBytes } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import type { ArrayType } from "../graph/primitive.js";
import { astype, concat } from "../numpy/api.js";
import { BundledTree, checkSameTrees } from "./bundles.js";
import { boundsOf, bytesIn, NO_ARRAY } from "./envelope.js";
import { Ledger } from "./ledger.js";
import { finish, type Link, type SummedType, TAGS } from "./link.js";
import { checkAlike, Meetings, type Offer } from "./meeting.js";
import { Messages } from "./messages.js";
import { arrayOf, bytesOfNode, giveBack, type Room, roomFor } from "./staging.js";

const REDUCTIONS = ["sum", "prod", "min", "max"] as const;
type Reduction = (typeof REDUCTIONS)[number];

/** The calls that all ranks make together, and their parameters. */
const COLLECTIVES = {
  barrier: [],
  broadcast: ["operand", "operand"],
  scatter: ["operand", "operand"],
  gather: ["array", "operand"],
  allgather: ["array"],
  allreduce: ["operand", "operand"],
  exchangeHalo: ["array", "operand", ["periodic"]],
} as const;

/** Options of `exchangeHalo`. */
export interface HaloOptions {
  /** Makes the first rank and the last neighbours. */
  periodic?: boolean;
}

/** An array's bytes on the host. Its node, if it has one, says where the result goes. */
interface Given {
  readonly node?: Node;
  readonly type: ArrayType;
  readonly bytes: Room;
}

const offer = async (call: string, node?: Node): Promise<Given & Offer> => ({
  call,
  node,
  type: node ?? NO_ARRAY,
  bytes: node ? await bytesOfNode(node) : roomFor(0),
});

const withRows = ({ dtype, shape }: ArrayType, rows: number): ArrayType => ({
  dtype,
  shape: [rows, ...shape.slice(1)],
});

function withAxes(a: unknown): Node {
  const node = nodeOf(a);
  if (node.shape.length > 0) return node;
  throw new ShapeError(named(`a 0-d array has no rows. Give it one with reshape([1]).`));
}

/** MPI's own sum of this dtype, if it is NumPy's. Some libraries saturate narrow integers. */
function summedTypeOf(dtype: DType): SummedType | undefined {
  if (bytesOf(dtype) < 4) return undefined;
  return (isUnsigned(dtype) ? signedOfBytes(bytesOf(dtype)) : partOf(dtype)) as SummedType;
}

/**
 * The processes of one job. Every rank must make the same calls in the same order, except `send` and `receive`. Each
 * call takes its array's value at the call.
 */
export class World {
  static {
    defineMethods(this, { ...COLLECTIVES, send: ["array", "operand"], receive: ["operand"] });
    // A rank whose arguments are refused must still meet the others, or they would wait for it.
    for (const name of Object.keys(COLLECTIVES) as (keyof typeof COLLECTIVES)[]) {
      const method = this.prototype[name];
      const value = function (this: World, ...args: unknown[]): unknown {
        try {
          return Reflect.apply(method, this, args);
        } catch (error) {
          return this.#meetings.decline(error);
        }
      };
      Object.defineProperty(this.prototype, name, { value });
    }
  }

  /** This process's number, from 0. */
  readonly rank: number;
  /** The number of processes. */
  readonly size: number;
  readonly #link: Link;
  readonly #ledger: Ledger;
  readonly #meetings: Meetings;
  readonly #messages: Messages;

  /** @internal */
  constructor(link: Link) {
    this.rank = link.rank;
    this.size = link.size;
    this.#link = link;
    this.#ledger = new Ledger(link);
    this.#meetings = new Meetings(link, this.#ledger);
    this.#messages = new Messages(link, this.#ledger);
  }

  /** Waits until every rank has called it. */
  barrier(): Promise<void> {
    return this.#meetings.hold(offer("barrier"), async () => {});
  }

  /** Gives every rank the root's array. The others' `a` is ignored. */
  broadcast<D extends DType>(a: NDArray<D> | undefined | null, root = 0): Promise<NDArray<D>> {
    return this.#meetings.hold(
      offer(`broadcast from rank ${root}`, this.#isRoot(root) ? nodeOf(a) : undefined),
      async (given, types) => {
        const bytes = given.node ? given.bytes : roomFor(bytesIn(types[root]));
        await finish(this.#link, this.#link.broadcast(bytes, root), bytes.length);
        return arrayOf<D>(bytes, types[root], given.node?.placement);
      },
    );
  }

  /** Deals out the root's rows in order, as evenly as can be, with the longer parts first. The others' `a` is ignored. */
  scatter<D extends DType>(a: NDArray<D> | undefined | null, root = 0): Promise<NDArray<D>> {
    return this.#meetings.hold(
      offer(`scatter from rank ${root}`, this.#isRoot(root) ? withAxes(a) : undefined),
      async ({ bytes, node }, types) => {
        const whole = types[root];
        const [rows] = whole.shape;
        const parts = range(this.size).map((rank) => withRows(whole, Math.ceil(Math.max(rows - rank, 0) / this.size)));
        const own = roomFor(bytesIn(parts[this.rank]));
        await finish(this.#link, this.#link.regroup("Iscatterv", own, bytes, boundsOf(parts), root), bytesIn(whole));
        giveBack(bytes);
        return arrayOf<D>(own, parts[this.rank], node?.placement);
      },
    );
  }

  /** Joins the ranks' rows in order on the root. The others get `undefined`. A 0-d array counts as one row. */
  gather<D extends DType>(a: NDArray<D>, root = 0): Promise<NDArray<D> | undefined> {
    return this.#meetings.hold(offer(`gather to rank ${this.#checkRank("root", root)}`, a.node), (given, types) =>
      this.#join<D>("gather", given, types, root),
    );
  }

  /** Joins the ranks' rows in order on every rank. A 0-d array counts as one row. */
  allgather<D extends DType>(a: NDArray<D>): Promise<NDArray<D>> {
    return this.#meetings.hold(
      offer("allgather", a.node),
      (given, types) => this.#join<D>("allgather", given, types) as Promise<NDArray<D>>,
    );
  }

  /** Combines the ranks' arrays element by element, as `add`, `mul`, `minimum` or `maximum` would, for every rank. */
  allreduce<D extends DType>(a: NDArray<D>, op?: Reduction): Promise<NDArray<D>>;
  /** Combines the ranks' trees. All their arrays of one dtype travel together. */
  allreduce<T extends TreeLike<T>>(tree: T, op?: Reduction): Promise<T>;
  allreduce(a: unknown, op: Reduction = "sum"): Promise<unknown> {
    checkChoice("op", op, REDUCTIONS);
    if (!(a instanceof NDArray)) return this.#reduceTree(new BundledTree(a), op);
    return this.#meetings.hold(offer(`allreduce by ${op}`, a.node), (given, types) => {
      checkAlike("allreduce", types, 0);
      return this.#reduce(given, op);
    });
  }

  /** Sends an array to a rank. It doesn't wait for the `receive`. */
  async send(a: NDArray, to: number): Promise<void> {
    return this.#messages.send(a.node, this.#checkRank("the receiver", to));
  }

  /** The next array that a rank has sent to this one. */
  async receive(from: number): Promise<NDArray> {
    return this.#messages.receive(this.#checkRank("the sender", from));
  }

  /**
   * Gives `a` with the last `width` rows of the rank before above it, and the first `width` of the next rank below it.
   * The first rank gets none above and the last none below, unless `periodic`. Only those rows leave the device.
   */
  exchangeHalo<D extends DType>(a: NDArray<D>, width = 1, options: HaloOptions = {}): Promise<NDArray<D>> {
    const link = this.#link;
    const node = withAxes(a);
    if (checkWhole("width", width, 0) > node.shape[0])
      throw new ShapeError(named(`rank ${this.rank} has ${node.shape[0]} rows, too few for a width of ${width}.`));
    const prepare = async (): Promise<Offer & { own: NDArray; edges: Room[] }> => {
      const [own, length] = [new NDArray(node), bytesIn(withRows(node, width))];
      const edges = await Promise.all([0, bytesIn(node) - length].map((start) => bytesOfNode(node, start, length)));
      return { call: `${options.periodic ? "periodic " : ""}exchangeHalo of ${width}`, type: node, own, edges };
    };
    return this.#meetings.hold(prepare(), async ({ type, own, edges: [top, bottom] }, types) => {
      checkAlike("exchangeHalo", types, 1);
      const sides = [
        { peer: this.rank - 1, edge: top, out: TAGS.haloUp, back: TAGS.haloDown },
        { peer: this.rank + 1, edge: bottom, out: TAGS.haloDown, back: TAGS.haloUp },
      ].map(({ peer, edge, out, back }) => {
        const neighbour = (peer + this.size) % this.size;
        if (neighbour !== peer && !options.periodic) return undefined;
        const halo = roomFor(edge.length);
        return { halo, requests: [...link.receive(halo, neighbour, back), ...link.send(edge, neighbour, out)] };
      });
      const requests = sides.flatMap((side) => side?.requests ?? []);
      await finish(link, requests, top.length);
      for (const edge of [top, bottom]) giveBack(edge);
      const [above, below] = sides.map((side) => side && arrayOf(side.halo, withRows(type, width), own.node.placement));
      const parts = [above, own, below].filter((part) => part !== undefined);
      const whole = concat(parts) as NDArray<D>;
      for (const part of parts) part.dispose();
      return whole;
    });
  }

  /** @internal Blocks until all ranks have ended. */
  close(): void {
    this.#ledger.close(() => this.#messages.isDelivered());
  }

  async #reduce(given: Given, op: Reduction): Promise<NDArray> {
    const { dtype, shape } = given.type;
    const summed = op === "sum" && summedTypeOf(dtype);
    if (summed) {
      const total = roomFor(given.bytes.length);
      await finish(this.#link, this.#link.sum(given.bytes, total, summed), total.length);
      giveBack(given.bytes);
      return arrayOf(total, given.type, given.node?.placement);
    }
    // MPI's other reductions lose NaN, and know no order of complex numbers.
    const layers = range(this.size).map(() => ({ dtype, shape: [1, ...shape] }));
    const stacked = (await this.#join("allreduce", given, layers)) as NDArray;
    return astype(stacked[op]({ axis: 0 }), dtype);
  }

  /** The ranks first compare outlines of their trees: the arrays' paths and types, as JSON. */
  #reduceTree(tree: BundledTree, op: Reduction): Promise<unknown> {
    const outline = Buffer.from(JSON.stringify(tree.types));
    const type: ArrayType = { dtype: "uint8", shape: [outline.length] };
    const offering = tree.read().then((bundles) => ({ call: `allreduce of a tree by ${op}`, type, bundles }));
    return this.#meetings.hold(offering, async ({ bundles }, types) => {
      const bounds = boundsOf(types);
      const all = Buffer.allocUnsafeSlow(bounds[this.size]);
      await finish(this.#link, this.#link.regroup("Iallgatherv", outline, all, bounds), all.length);
      const outlines = types.map((_, rank) => JSON.parse(all.toString("utf8", bounds[rank], bounds[rank + 1])));
      checkSameTrees("allreduce", outlines);
      const wholes: NDArray[] = [];
      for (const bundle of bundles) wholes.push(await this.#reduce({ ...bundle, node: bundle.leaves[0].node }, op));
      return tree.rebuild(bundles, wholes);
    });
  }

  /** On the root, or without one on every rank. */
  async #join<D extends DType>(
    operation: string,
    { bytes, node }: Given,
    types: readonly ArrayType[],
    root?: number,
  ): Promise<NDArray<D> | undefined> {
    checkAlike(operation, types, 1);
    const rows = types.reduce((sum, { shape }) => sum + (shape[0] ?? 1), 0);
    const type = withRows(types[0], rows);
    const whole = (root ?? this.rank) === this.rank ? roomFor(bytesIn(type)) : undefined;
    const call = root === undefined ? "Iallgatherv" : "Igatherv";
    await finish(this.#link, this.#link.regroup(call, bytes, whole, boundsOf(types), root), bytesIn(type));
    giveBack(bytes);
    return whole && arrayOf<D>(whole, type, node?.placement);
  }

  #checkRank(role: string, rank: number): number {
    if (Number.isInteger(rank) && rank >= 0 && rank < this.size) return rank;
    throw new RangeError(named(`${role} must be a rank from 0 to ${this.size - 1}; got ${String(rank)}.`));
  }

  #isRoot(root: number): boolean {
    return this.#checkRank("root", root) === this.rank;
  }
}
