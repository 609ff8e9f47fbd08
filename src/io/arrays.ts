// Arrays in files, or in the bytes of one: an array in a .npy, or a tree of them in a .npz or a .safetensors.
import { define } from "../array/define.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { storageOf, withStorages } from "../array/storage.js";
import { nodesOf, type Tree, type TreeLike } from "../array/tree.js";
import { named } from "../core/call.js";
import { checkChoice, checkDType } from "../core/check.js";
import { bytesIn, DTYPES, type DType, isInteger, type RawBytes } from "../core/dtype.js";
import { type DeviceSelector, type Placement, place } from "../device/registry.js";
import { astype } from "../numpy/choosing.js";
import { type Draft, readTree } from "./archive.js";
import { type Chunks, writeAtomically } from "./atomic.js";
import { checkNumPyHas, npyChunks, readNpy } from "./npy.js";
import { startsLikeNpy } from "./npy-header.js";
import { draftNpz, openNpz } from "./npz.js";
import { withFile } from "./open.js";
import { draftSafetensors, openSafetensors, startsLikeSafetensors } from "./safetensors.js";
import { blobInput, checkPath, fileSource, type Input, inputOf, joined, readBytes } from "./source.js";
import { isZip } from "./zip-reader.js";

const FORMATS = ["npy", "npz", "safetensors"] as const;

/** The formats of `load`, `save` and `encode`. */
export type ArrayFormat = (typeof FORMATS)[number];

/** Options of `load`. */
export interface LoadOptions {
  device?: DeviceSelector;
  /**
   * The dtype to convert to. In a tree it is for the arrays of its own kind, so that "bfloat16" leaves integers alone.
   * Without it, NumPy's float16 becomes float32.
   */
  dtype?: DType;
  /** The arrays or branches to read from a tree, all by default. The others may be of any kind, such as strings. */
  names?: readonly string[];
  /**
   * True makes a tree of names such as "layers/0/w", or in a `.safetensors` "layers.0.w", whoever wrote the file. False
   * gives a flat record. By default the result has the structure that `save` was given, and another program's file is flat.
   */
  nested?: boolean;
}

/** Options of `save` and `encode`. */
export interface SaveOptions {
  /** Compresses a `.npz`, as `numpy.savez_compressed` does. */
  compress?: boolean;
}

interface Load {
  <D extends DType = DType>(path: `${string}.npy`, options?: LoadOptions & { dtype?: D }): Promise<NDArray<NoInfer<D>>>;
  <T = Record<string, NDArray>>(path: `${string}.${"npz" | "safetensors"}`, options?: LoadOptions): Promise<NoInfer<T>>;
  <T = NDArray | Record<string, NDArray>>(
    from: string | URL | RawBytes | Blob,
    options?: LoadOptions,
  ): Promise<NoInfer<T>>;
}

const formatNamed = (path: unknown): ArrayFormat | undefined =>
  FORMATS.find((format) => String(path).toLowerCase().endsWith(`.${format}`));

/** By its content. The name only chooses the error for a file that is none of them. */
async function formatOf(file: Input): Promise<ArrayFormat> {
  const start = await readBytes(fileSource(file), Math.min(16, file.size));
  if (startsLikeNpy(start)) return "npy";
  if (startsLikeSafetensors(start)) return "safetensors";
  if (await isZip(file)) return "npz";
  return formatNamed(file.label) === "safetensors" ? "safetensors" : "npy";
}

/** It is computed at once, so that a file's arrays never all take memory in both dtypes. */
function converted(array: NDArray, dtype: DType): NDArray {
  if (dtype === array.dtype) return array;
  const result = astype(array, dtype);
  array.dispose();
  storageOf(result);
  return result;
}

const kindOf = (dtype: DType): string => (isInteger(dtype) ? "integer" : DTYPES[dtype].kind);

async function read(file: Input, placement: Placement, options: LoadOptions): Promise<unknown> {
  const [format, { dtype }] = [await formatOf(file), options];
  const finish = (array: NDArray): NDArray => {
    if (dtype && (format === "npy" || kindOf(dtype) === kindOf(array.dtype))) return converted(array, dtype);
    return format !== "safetensors" && array.dtype === "float16" ? converted(array, "float32") : array;
  };
  if (format === "npy") return finish(await readNpy(fileSource(file), placement));
  return readTree(await (format === "npz" ? openNpz : openSafetensors)(file), options, placement, finish);
}

/**
 * Reads a `.npy` as an array, and a `.npz` or a `.safetensors` as a record of arrays or the tree that was saved. It takes
 * a path, a file's bytes or a `Blob`. A cut, damaged or foreign file is a `FormatError`.
 *
 * @example const { weights, bias } = await cl.load("model.npz");
 */
export const load = define(
  "load",
  ["value", ["device", "dtype", "names", "nested"]],
  async (from: string | URL | RawBytes | Blob, options: LoadOptions = {}): Promise<unknown> => {
    if (options.dtype !== undefined) checkDType(options.dtype);
    const [bytes, placement] = [bytesIn(from), place(options.device)];
    if (bytes) return read(inputOf(named("the data"), bytes), placement, options);
    if (from instanceof Blob) return read(blobInput(named("the data"), from), placement, options);
    if (typeof from !== "string" && !(from instanceof URL))
      throw new TypeError(
        named(`the first argument is a path, a file URL, bytes or a Blob, not ${describeValue(from)}.`),
      );
    return withFile(named(String(from)), from, (file) => read(file, placement, options));
  },
) as Load;

function draftOf(arrays: unknown, format: ArrayFormat, compress: boolean, what: string): Draft {
  const nodes = nodesOf(arrays);
  if (arrays instanceof NDArray !== (format === "npy") || (compress && format !== "npz"))
    throw new TypeError(
      named(
        `can't write ${what}. A .npy holds one array, uncompressed, and a .npz a record such as { x, y }, as does a ` +
          ".safetensors, which is uncompressed too.",
      ),
    );
  if (format === "safetensors") return draftSafetensors(arrays as object);
  nodes.forEach(checkNumPyHas);
  if (format === "npz") return draftNpz(arrays as object, compress);
  return { nodes, chunks: ([storage]) => npyChunks(nodes[0], storage) };
}

const withChunks = <T>({ nodes, chunks }: Draft, use: (chunks: Chunks) => Promise<T>): Promise<T> =>
  withStorages(nodes, (storages) => use(chunks(storages)));

export const saveDraft = (path: string | URL, draft: Draft): Promise<void> =>
  withChunks(draft, (chunks) => writeAtomically(path, chunks));

/** Names that promise what `save` doesn't write. */
const OTHER_FORMATS =
  /\.(csv|tsv|txt|jsonl?|xlsx?|mat|h5|hdf5|nc|parquet|arrow|feather|pth?|pkl|onnx|gguf|gz|wav|png|jpe?g|tiff?|webp|avif|gif|bmp)$/i;

/**
 * Writes an array as a `.npy` file, or a tree of arrays as a `.npz` or, if the name says so, a `.safetensors`. It takes
 * the values that they have at the call. If it fails, an earlier file of that name stays whole.
 *
 * @example await cl.save("model.npz", { layers: [{ weights, bias }] }, { compress: true });
 */
export const save = define(
  "save",
  ["value", "operand", ["compress"]],
  async <T extends TreeLike<T>>(path: string | URL, arrays: T | Tree, options: SaveOptions = {}): Promise<void> => {
    checkPath(path);
    if (OTHER_FORMATS.test(String(path)))
      throw new TypeError(
        named(`can't write ${path}, since it doesn't know that format. End the name in .npy, .npz or .safetensors.`),
      );
    const format = formatNamed(path) ?? (arrays instanceof NDArray ? "npy" : "npz");
    return saveDraft(path, draftOf(arrays, format, options.compress === true, String(path)));
  },
);

/**
 * The bytes of the file that `save` would write. `load` takes them.
 *
 * @example const bytes = await cl.encode({ weights, bias }, "safetensors");
 */
export const encode = define(
  "encode",
  ["operand", "value", ["compress"]],
  async <T extends TreeLike<T>>(
    arrays: T | Tree,
    format: ArrayFormat,
    options: SaveOptions = {},
  ): Promise<Uint8Array<ArrayBuffer>> =>
    withChunks(
      draftOf(arrays, checkChoice("format", format, FORMATS), options.compress === true, `that as ${format}`),
      joined,
    ),
);
