// A tree of arrays as a ZIP archive of .npy files, with names such as "layers/0/w".
//
// A name can't show whether a slash is part of a key, or whether "0" is a position. So a nested tree also leaves JSON in
// the archive's comments, which NumPy ignores: each member has its path, and the archive lists the empty branches.
import type { NDArray } from "../array/ndarray.js";
import type { Placement } from "../device/registry.js";
import { type Archive, type Draft, flattened, parseNote } from "./archive.js";
import { byteStringChunks, npyChunks, readNpy } from "./npy.js";
import type { Input } from "./source.js";
import { type Member, readDirectory, readMember } from "./zip-reader.js";
import { zipChunks } from "./zip-writer.js";

/** For a list or record that is known to be a tree. A flat one is stored as `numpy.savez` would store it. */
export function draftNpz(tree: object, compress: boolean, byteStrings: Record<string, string> = {}): Draft {
  const { arrays, empty } = flattened(tree, "/");
  const isFlat = empty.length === 0 && arrays.every(({ path }) => path.length === 1);
  const prefix = isFlat && Array.isArray(tree) ? "arr_" : "";
  return {
    nodes: arrays.map(({ node }) => node),
    chunks(storages) {
      const members = arrays.map(({ name, path, node }, k) => ({
        name: `${prefix}${name}.npy`,
        comment: isFlat ? "" : JSON.stringify(path),
        chunks: npyChunks(node, storages[k]),
      }));
      for (const [name, text] of Object.entries(byteStrings))
        members.push({ name: `${name}.npy`, comment: "", chunks: byteStringChunks(text) });
      return zipChunks(members, empty.length > 0 ? JSON.stringify({ empty }) : "", compress);
    },
  };
}

/** A member's checksum is tested after its array has been made. */
async function readChecked(file: Input, member: Member, placement: Placement): Promise<NDArray> {
  let array: NDArray | undefined;
  try {
    await readMember(file, member, async (source) => {
      array = await readNpy(source, placement);
    });
    return array as NDArray;
  } catch (error) {
    array?.dispose();
    throw error;
  }
}

export async function openNpz(file: Input): Promise<Archive> {
  const { members, comment } = await readDirectory(file);
  return {
    label: file.label,
    separator: "/",
    arrays: members.map((member) => ({
      name: member.name.replace(/\.npy$/, ""),
      noted: parseNote(member.comment),
      read: (placement) => readChecked(file, member, placement),
    })),
    empty: Object(parseNote(comment)).empty,
  };
}
