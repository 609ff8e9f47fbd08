// A tree of arrays as a ZIP archive of .npy files, with names such as "layers/0/w".
//
// A name can't show whether a slash is part of a key, or whether "0" is a position. So a nested tree also leaves JSON in
// the archive's comments, which NumPy ignores: each member has its path, and the archive lists the empty branches.
import { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { FormatError } from "../core/errors.js";
import type { Placement } from "../device/registry.js";
import type { Storage } from "../device/storage.js";
import type { Node } from "../graph/node.js";
import { npyChunks, readNpy } from "./npy.js";
import { isPath, type Leaf, leavesBelow, nameOf, pathOf, treeOf } from "./paths.js";
import type { OpenFile } from "./source.js";
import { type Member, readDirectory, readMember } from "./zip-reader.js";
import { zipChunks } from "./zip-writer.js";

/** What an archive will hold. */
export interface NpzContents {
  readonly members: readonly { readonly name: string; readonly comment: string; readonly node: Node }[];
  readonly comment: string;
}

/** For a list or record that is known to be a tree. A flat one is stored as `numpy.savez` would store it. */
export function npzContents(tree: object): NpzContents {
  const leaves = leavesBelow(tree);
  const names = leaves.map(({ path }) => nameOf(path)).sort();
  const repeated = names.find((name, k) => name === names[k + 1]);
  if (repeated !== undefined)
    throw new TypeError(named(`two parts of the tree would be named "${repeated}". Rename the key that has a slash.`));
  const arrays = leaves.filter((leaf): leaf is Leaf<NDArray> => leaf.value instanceof NDArray);
  const empty = leaves
    .filter(({ value }) => !(value instanceof NDArray))
    .map(({ path, value }) => ({ path, isList: Array.isArray(value) }));
  const isFlat = empty.length === 0 && arrays.every(({ path }) => path.length === 1);
  const members = arrays.map(({ path, value }) => ({
    name: `${isFlat && Array.isArray(tree) ? "arr_" : ""}${nameOf(path)}.npy`,
    comment: isFlat ? "" : JSON.stringify(path),
    node: value.node,
  }));
  return { members, comment: empty.length > 0 ? JSON.stringify({ empty }) : "" };
}

export function npzChunks(
  { members, comment }: NpzContents,
  storages: readonly Storage[],
  compress: boolean,
): AsyncGenerator<Uint8Array> {
  const filled = members.map((member, k) => ({ ...member, chunks: npyChunks(member.node, storages[k]) }));
  return zipChunks(filled, comment, compress);
}

/** An array in the archive, or without a member, an empty branch. */
interface Entry extends Leaf {
  readonly name: string;
  readonly member?: Member;
}

/** Another program may have written a comment, so it may be anything. */
function parseComment(comment: string): unknown {
  try {
    return comment && JSON.parse(comment);
  } catch {
    return undefined;
  }
}

/** By their names. */
async function entriesOf(file: OpenFile, nested: boolean | undefined): Promise<Map<string, Entry>> {
  const { members, comment } = await readDirectory(file);
  const arrays = members.map((member): Entry => {
    const name = member.name.replace(/\.npy$/, "");
    const noted = nested !== false && parseComment(member.comment);
    const path = isPath(noted) && nameOf(noted) === name ? noted : nested ? pathOf(name) : [name];
    return { name, path, member, value: undefined };
  });
  const { empty } = Object(nested !== false && parseComment(comment));
  const branches = (Array.isArray(empty) ? empty : [])
    .filter((each) => isPath(each?.path))
    .map(({ path, isList }): Entry => ({ name: nameOf(path), path, value: isList ? [] : {} }));
  // Arrays go first, so that they keep their order in the tree.
  return new Map([...arrays, ...branches].map((entry) => [entry.name, entry]));
}

/** The entry of that name, or else those of the branch of that name. */
function pick(label: string, entries: ReadonlyMap<string, Entry>, name: string): Entry[] {
  const exact = entries.get(name);
  const found = exact ? [exact] : [...entries.values()].filter((entry) => entry.name.startsWith(`${name}/`));
  if (found.length > 0) return found;
  throw new FormatError(`${label} has no array "${name}", only ${[...entries.keys()].join(", ")}.`);
}

export async function readNpz(
  file: OpenFile,
  placement: Placement,
  { names, nested }: { names?: readonly string[]; nested?: boolean },
): Promise<unknown> {
  const entries = await entriesOf(file, nested);
  const wanted = new Set(names ? [...names].flatMap((name) => pick(file.label, entries, name)) : entries.values());
  const leaves: Leaf[] = [];
  try {
    for (const { path, member, value } of wanted) {
      if (!member) leaves.push({ path, value });
      else
        await readMember(file, member, async (source) =>
          leaves.push({ path, value: await readNpy(source, placement) }),
        );
    }
    return treeOf(file.label, leaves);
  } catch (error) {
    for (const { value } of leaves) if (value instanceof NDArray) value.dispose();
    throw error;
  }
}
