// A tree's arrays laid end to end, so that all those of one dtype travel as one message.
import { reshaped } from "../array/bind.js";
import type { NDArray } from "../array/ndarray.js";
import { withStorages } from "../array/storage.js";
import { mapTrees } from "../array/tree.js";
import { ALL_DTYPES } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { sameShape, showShape } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import type { ArrayType } from "../graph/primitive.js";
import { slice } from "../numpy/api.js";
import { boundsOf } from "./envelope.js";
import { type Room, roomFor } from "./staging.js";

/** What the ranks must agree on about one array of a tree. */
export interface LeafType extends ArrayType {
  readonly path: string;
}

interface Leaf {
  readonly path: string;
  readonly node: Node;
}

/** The arrays of one dtype, as one of a single axis. */
export interface Bundle {
  readonly leaves: readonly Leaf[];
  readonly type: ArrayType;
  readonly bytes: Room;
}

/** Different paths get different texts, even if a name has a dot. */
const textOf = (path: readonly string[]): string =>
  path.map((name) => (/^\w+$/.test(name) ? name : JSON.stringify(name))).join(".");

/** A tree as it was at the call. */
export class BundledTree {
  readonly #structure: unknown;
  /** Sorted by path, since ranks may have made a record's fields in different orders. */
  readonly #leaves: Leaf[] = [];

  constructor(tree: unknown) {
    this.#structure = mapTrees([tree], ([array], path) => {
      this.#leaves.push({ path: textOf(path), node: array.node });
      return array;
    });
    this.#leaves.sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  get types(): LeafType[] {
    return this.#leaves.map(({ path, node: { dtype, shape } }) => ({ path, dtype, shape }));
  }

  /** Computes the arrays, and copies their bytes. */
  read(): Promise<Bundle[]> {
    const all = this.#leaves.map(({ node }) => node);
    const groups = ALL_DTYPES.map((dtype) => this.#leaves.filter(({ node }) => node.dtype === dtype));
    return withStorages(all, (storages) => {
      const storageOf = new Map(all.map((node, k) => [node, storages[k]]));
      const bundle = async (leaves: readonly Leaf[]): Promise<Bundle> => {
        const nodes = leaves.map(({ node }) => node);
        const bounds = boundsOf(nodes);
        const bytes = roomFor(bounds[nodes.length]);
        await Promise.all(nodes.map((node, k) => storageOf.get(node)?.read(bytes.subarray(bounds[k], bounds[k + 1]))));
        const size = nodes.reduce((sum, node) => sum + node.size, 0);
        return { leaves, type: { dtype: nodes[0].dtype, shape: [size] }, bytes };
      };
      return Promise.all(groups.filter((leaves) => leaves.length > 0).map(bundle));
    });
  }

  /** A tree of this structure, cut from one array for each bundle. It disposes those. */
  rebuild(bundles: readonly Bundle[], wholes: readonly NDArray[]): unknown {
    const arrays = new Map<string, NDArray>();
    for (const [k, whole] of wholes.entries()) {
      let start = 0;
      for (const { path, node } of bundles[k].leaves) {
        const part = whole.get(slice(start, start + node.size));
        arrays.set(path, reshaped(part, node.shape, node.placement));
        part.dispose();
        start += node.size;
      }
      whole.dispose();
    }
    return mapTrees([this.#structure], (_, path) => arrays.get(textOf(path)));
  }
}

/** Refuses trees that differ between ranks, and names the first place where they do. */
export function checkSameTrees(operation: string, trees: readonly (readonly LeafType[])[]): void {
  const [first] = trees;
  for (const [rank, tree] of trees.entries()) {
    const differ = (ours: string, theirs: string): string =>
      `${operation}: rank 0 has ${ours} and rank ${rank} has ${theirs}. Their trees must be alike.`;
    for (let k = 0; k < Math.max(first.length, tree.length); k++) {
      const [a, b] = [first.at(k), tree.at(k)];
      const placeOf = (leaf?: LeafType): string => (leaf ? `an array at ${leaf.path}` : "no more arrays");
      if (!a || a.path !== b?.path) throw new TypeError(differ(placeOf(a), placeOf(b)));
      if (a.dtype !== b.dtype) throw new DTypeError(differ(`${a.dtype} at ${a.path}`, b.dtype));
      if (!sameShape(a.shape, b.shape))
        throw new ShapeError(differ(`the shape ${showShape(a.shape)} at ${a.path}`, showShape(b.shape)));
    }
  }
}
