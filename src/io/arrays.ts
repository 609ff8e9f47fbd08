// Arrays in NumPy's files: one in a .npy, or a tree of them in a .npz.
import { define } from "../array/define.js";
import { NDArray } from "../array/ndarray.js";
import { withStorages } from "../array/storage.js";
import { nodesOf, type Tree, type TreeLike } from "../array/tree.js";
import { named } from "../core/call.js";
import { type DeviceSelector, place } from "../device/registry.js";
import { writeAtomically } from "./atomic.js";
import { npyChunks, readNpy } from "./npy.js";
import { npzChunks, npzContents, readNpz } from "./npz.js";
import { checkPath, fileSource, withFile } from "./source.js";
import { isZip } from "./zip-reader.js";

/** Options of `load`. */
export interface LoadOptions {
  device?: DeviceSelector;
  /** The arrays or branches to read from a `.npz`, all by default. The others may be of any kind, such as strings. */
  names?: readonly string[];
  /**
   * True makes a tree of names such as "layers/0/w", whoever wrote the file, and false gives a flat record. By default
   * the result has the structure that `save` was given, and another program's file is flat.
   */
  nested?: boolean;
}

/** Options of `save`. */
export interface SaveOptions {
  /** Compresses a `.npz`, as `numpy.savez_compressed` does. */
  compress?: boolean;
}

interface Load {
  (path: `${string}.npy`, options?: LoadOptions): Promise<NDArray>;
  <T = Record<string, NDArray>>(path: `${string}.npz`, options?: LoadOptions): Promise<NoInfer<T>>;
  <T = NDArray | Record<string, NDArray>>(path: string | URL, options?: LoadOptions): Promise<NoInfer<T>>;
}

/**
 * Reads a `.npy` file as an array, or a `.npz` file as a record of arrays or the tree that was saved. float16 becomes
 * float32. A cut, damaged or foreign file is a `FormatError`.
 *
 * @example const { weights, bias } = await cl.load("model.npz");
 */
export const load = define(
  "load",
  ["value", ["device", "names", "nested"]],
  async (path: string | URL, options: LoadOptions = {}): Promise<unknown> => {
    checkPath(path);
    const placement = place(options.device);
    return withFile(named(String(path)), path, async (file) =>
      (await isZip(file)) ? readNpz(file, placement, options) : readNpy(fileSource(file), placement),
    );
  },
) as Load;

/** Names that promise what `save` doesn't write. */
const OTHER_FORMATS =
  /\.(csv|tsv|txt|jsonl?|xlsx?|mat|h5|hdf5|parquet|arrow|safetensors|pt|png|jpe?g|tiff?|webp|gif|bmp)$/;

/**
 * Writes an array as a `.npy` file, or a tree of arrays as a `.npz` file, with the values that they have at the call.
 * If it fails, an earlier file of that name stays whole.
 *
 * @example await cl.save("model.npz", { layers: [{ weights, bias }] }, { compress: true });
 */
export const save = define(
  "save",
  ["value", "operand", ["compress"]],
  async <T extends TreeLike<T>>(path: string | URL, arrays: T | Tree, options: SaveOptions = {}): Promise<void> => {
    checkPath(path);
    const nodes = nodesOf(arrays);
    const [single, lowerCase] = [arrays instanceof NDArray, String(path).toLowerCase()];
    if (lowerCase.endsWith(single ? ".npz" : ".npy") || (single && options.compress)) {
      throw new TypeError(
        named(`can't write ${path}. A .npy holds one array, uncompressed, and a .npz a record such as { x, y }.`),
      );
    }
    if (OTHER_FORMATS.test(lowerCase))
      throw new TypeError(
        named(`can't write ${path}, since it writes only NumPy's formats. End the name in .npy or .npz.`),
      );
    if (single) return withStorages(nodes, ([storage]) => writeAtomically(path, npyChunks(nodes[0], storage)));
    const contents = npzContents(arrays);
    return withStorages(
      contents.members.map(({ node }) => node),
      (storages) => writeAtomically(path, npzChunks(contents, storages, options.compress === true)),
    );
  },
);
