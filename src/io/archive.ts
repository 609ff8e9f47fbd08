// What the formats that hold a tree share: naming its arrays, and choosing and reading them again.
import { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { FormatError } from "../core/errors.js";
import type { Placement } from "../device/registry.js";
import type { Storage } from "../device/storage.js";
import type { Node } from "../graph/node.js";
import type { Chunks } from "./atomic.js";
import { isPath, type Leaf, leavesBelow, type Path, pathOf, treeOf } from "./paths.js";

/** A file that is ready to be written, once its arrays have been computed. */
export interface Draft {
  readonly nodes: readonly Node[];
  chunks(storages: readonly Storage[]): Chunks;
}

interface EmptyBranch {
  readonly path: Path;
  readonly isList: boolean;
}

/** A tree's arrays, each named by its keys with `separator` between them, and its branches that have none. */
export function flattened(
  tree: object,
  separator: string,
): { arrays: { name: string; path: Path; node: Node }[]; empty: EmptyBranch[] } {
  const leaves = leavesBelow(tree).map((leaf) => ({ ...leaf, name: leaf.path.join(separator) }));
  const names = leaves.map(({ name }) => name).sort();
  const repeated = names.find((name, k) => name === names[k + 1]);
  if (repeated !== undefined)
    throw new TypeError(
      named(`two parts of the tree would be named "${repeated}". Rename the key that has a "${separator}".`),
    );
  return {
    arrays: leaves.flatMap(({ name, path, value }) =>
      value instanceof NDArray ? { name, path, node: value.node } : [],
    ),
    empty: leaves.flatMap(({ path, value }) =>
      value instanceof NDArray ? [] : { path, isList: Array.isArray(value) },
    ),
  };
}

/** What `save` may have noted about a tree. Another program may have written there, so it may be anything. */
export function parseNote(note: unknown): unknown {
  try {
    return typeof note === "string" && note ? JSON.parse(note) : undefined;
  } catch {
    return undefined;
  }
}

/** The directory of a file. */
export interface Archive {
  readonly label: string;
  readonly separator: string;
  readonly arrays: readonly {
    readonly name: string;
    /** Its path, if `save` noted one. */
    readonly noted: unknown;
    read(placement: Placement): Promise<NDArray>;
  }[];
  /** The empty branches, if `save` noted any. */
  readonly empty: unknown;
}

/** An array, or an empty branch. */
interface Entry {
  readonly name: string;
  readonly path: Path;
  read(): unknown;
}

export interface Choice {
  readonly names?: readonly string[];
  readonly nested?: boolean;
}

/** The entry of that name, or else those of the branch of that name. */
function pick({ label, separator }: Archive, entries: ReadonlyMap<string, Entry>, name: string): Entry[] {
  const exact = entries.get(name);
  const found = exact ? [exact] : [...entries.values()].filter((entry) => entry.name.startsWith(name + separator));
  if (found.length > 0) return found;
  throw new FormatError(`${label} has no array "${name}", only ${[...entries.keys()].join(", ")}.`);
}

/** Each array goes through `finish` as soon as it has been read. */
export async function readTree(
  archive: Archive,
  { names, nested }: Choice,
  placement: Placement,
  finish: (array: NDArray) => NDArray,
): Promise<unknown> {
  const { label, separator, empty } = archive;
  const arrays = archive.arrays.map(({ name, noted, read }): Entry => {
    const isNoted = nested !== false && isPath(noted) && noted.join(separator) === name;
    const path = isNoted ? noted : nested ? pathOf(name, separator) : [name];
    return { name, path, read: () => read(placement).then(finish) };
  });
  const branches = (nested !== false && Array.isArray(empty) ? empty : [])
    .filter((each) => isPath(each?.path))
    .map(({ path, isList }): Entry => ({ name: path.join(separator), path, read: () => (isList ? [] : {}) }));
  // Arrays go first, so that they keep their order in the tree.
  const entries = new Map([...arrays, ...branches].map((entry) => [entry.name, entry]));
  const wanted = new Set(names ? [...names].flatMap((name) => pick(archive, entries, name)) : entries.values());
  const leaves: Leaf[] = [];
  try {
    for (const { path, read } of wanted) leaves.push({ path, value: await read() });
    return treeOf(label, leaves);
  } catch (error) {
    for (const { value } of leaves) if (value instanceof NDArray) value.dispose();
    throw error;
  }
}
