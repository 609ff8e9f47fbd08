// Arrays in NumPy's files: one in a .npy, or a record of them in a .npz.
import { nodesIn, withStorages } from "../array/download.js";
import { NDArray } from "../array/ndarray.js";
import { FormatError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { type DeviceSelector, type Placement, place } from "../device/registry.js";
import { writeAtomically } from "./atomic.js";
import { npyChunks, readNpy } from "./npy.js";
import { checkPath, fileSource, type OpenFile, withFile } from "./source.js";
import { isZip, listMembers, readMember } from "./zip-reader.js";
import { zipChunks } from "./zip-writer.js";

/** Options of `load`. */
export interface LoadOptions {
  device?: DeviceSelector;
  /** The arrays to read from a `.npz`, all by default. The others may be of any kind, such as strings. */
  names?: readonly string[];
}

/** Options of `save`. */
export interface SaveOptions {
  /** Compresses a `.npz`, as `numpy.savez_compressed` does. */
  compress?: boolean;
}

async function readNpz(
  file: OpenFile,
  placement: Placement,
  names?: readonly string[],
): Promise<Record<string, NDArray>> {
  const members = new Map((await listMembers(file)).map((member) => [member.name.replace(/\.npy$/, ""), member]));
  const arrays = new Map<string, NDArray>();
  try {
    for (const name of new Set(names ?? members.keys())) {
      const member = members.get(name);
      if (!member)
        throw new FormatError(`${file.label} has no array "${name}", only ${[...members.keys()].join(", ")}.`);
      await readMember(file, member, async (source) => {
        arrays.set(name, await readNpy(source, placement));
      });
    }
  } catch (error) {
    for (const array of arrays.values()) array.dispose();
    throw error;
  }
  return Object.fromEntries(arrays);
}

/**
 * Reads a `.npy` file as an array, or a `.npz` file as a record of arrays. float16 becomes float32. A cut, damaged or
 * foreign file is a `FormatError`.
 *
 * @example const { weights, bias } = await cl.load("model.npz");
 */
export function load(path: `${string}.npy`, options?: LoadOptions): Promise<NDArray>;
export function load(path: `${string}.npz`, options?: LoadOptions): Promise<Record<string, NDArray>>;
export function load(path: string | URL, options?: LoadOptions): Promise<NDArray | Record<string, NDArray>>;
export async function load(path: string | URL, options: LoadOptions = {}): Promise<NDArray | Record<string, NDArray>> {
  checkPath("load", path);
  checkOptions("load", options, ["device", "names"]);
  const placement = place(options.device);
  return withFile("load", path, async (file) =>
    (await isZip(file)) ? readNpz(file, placement, options.names) : readNpy(fileSource(file), placement),
  );
}

/**
 * Writes an array as a `.npy` file, or a record of arrays as a `.npz` file, with the values that they have at the call.
 * If it fails, an earlier file of that name stays whole.
 *
 * @example await cl.save("model.npz", { weights, bias }, { compress: true });
 */
export async function save(
  path: string | URL,
  arrays: NDArray | Readonly<Record<string, NDArray>> | readonly NDArray[],
  options: SaveOptions = {},
): Promise<void> {
  checkPath("save", path);
  checkOptions("save", options, ["compress"]);
  const nodes = nodesIn("save", arrays);
  const single = arrays instanceof NDArray;
  if (
    String(path)
      .toLowerCase()
      .endsWith(single ? ".npz" : ".npy") ||
    (single && options.compress)
  ) {
    throw new TypeError(
      `save: can't write ${path}. A .npy holds one array, uncompressed, and a .npz a record such as { x, y }.`,
    );
  }
  const names = single ? [] : Object.keys(arrays).map((key) => (Array.isArray(arrays) ? `arr_${key}` : key));
  await withStorages(nodes, (storages) => {
    const contents = nodes.map((node, k) => npyChunks(node, storages[k]));
    const members = names.map((name, k) => ({ name: `${name}.npy`, chunks: contents[k] }));
    return writeAtomically(path, single ? contents[0] : zipChunks(members, options.compress === true));
  });
}
