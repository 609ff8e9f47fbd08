// Lists the members of a ZIP archive and streams them, believing no size that the file can't back.
import { FormatError } from "../core/errors.js";
import { crc32, inflate } from "./deflate.js";
import { chunksOf, cutShort, fileSource, type Input, readBytes, type Source } from "./source.js";
import * as zip from "./zip-records.js";

export interface Member {
  readonly name: string;
  readonly comment: string;
  readonly method: number;
  readonly flags: number;
  readonly crc: number;
  readonly size: number;
  readonly packedSize: number;
  readonly offset: number;
}

const ENCRYPTED = 1;
const MAX_DIRECTORY_BYTES = 256 << 20;
/** The most that deflate can shrink anything. */
const MAX_RATIO = 1032;

const bytesAt = (file: Input, start: number, length: number): Promise<Buffer> =>
  readBytes(fileSource(file, start, length), length);

export async function isZip(file: Input): Promise<boolean> {
  return (await bytesAt(file, 0, Math.min(2, file.size))).toString("latin1") === "PK";
}

async function findDirectory(file: Input): Promise<{ offset: number; size: number; count: number; comment: string }> {
  const tailBytes = Math.min(file.size, zip.ZIP64_LOCATOR.bytes + zip.END.bytes + zip.MAX_TEXT_BYTES);
  const tail = await bytesAt(file, file.size - tailBytes, tailBytes);
  const at = tail.lastIndexOf(zip.END.signature, -zip.END.bytes);
  const end = zip.END.read(file.label, tail, at);
  const comment = tail.toString("utf8", at + zip.END.bytes, at + zip.END.bytes + end.commentLength);
  if (!zip.ZIP64_LOCATOR.isAt(tail, at - zip.ZIP64_LOCATOR.bytes)) return { ...end, comment };
  const { offset } = zip.ZIP64_LOCATOR.read(file.label, tail, at - zip.ZIP64_LOCATOR.bytes);
  return { ...zip.ZIP64_END.read(file.label, await bytesAt(file, offset, zip.ZIP64_END.bytes)), comment };
}

/** The 64-bit values among an entry's extra fields. */
function zip64Values(extra: Buffer): number[] {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) !== zip.ZIP64_EXTRA_ID) continue;
    const values = extra.subarray(at + 4, at + 4 + extra.readUInt16LE(at + 2));
    return Array.from({ length: values.length >> 3 }, (_, k) => Number(values.readBigUInt64LE(8 * k)));
  }
  return [];
}

export async function readDirectory(file: Input): Promise<{ members: Member[]; comment: string }> {
  const { offset, size, count, comment } = await findDirectory(file);
  if (size > MAX_DIRECTORY_BYTES) throw new FormatError(`${file.label} claims a directory of ${size} bytes.`);
  const directory = await bytesAt(file, offset, size);
  const members: Member[] = [];
  for (let at = 0; at < size; ) {
    const entry = zip.DIRECTORY_ENTRY.read(file.label, directory, at);
    const nameAt = at + zip.DIRECTORY_ENTRY.bytes;
    const extraAt = nameAt + entry.nameLength;
    const wide = zip64Values(directory.subarray(extraAt, extraAt + entry.extraLength));
    for (const field of ["size", "packedSize", "offset"] as const) {
      if (entry[field] === zip.SEE_ZIP64) entry[field] = wide.shift() ?? zip.SEE_ZIP64;
    }
    const commentAt = extraAt + entry.extraLength;
    at = commentAt + entry.commentLength;
    const name = directory.toString("utf8", nameAt, extraAt);
    members.push({ ...entry, name, comment: directory.toString("utf8", commentAt, at) });
  }
  // Members that shared their bytes could make a small file fill any amount of memory.
  if (members.length !== count || members.reduce((sum, { packedSize }) => sum + packedSize, 0) > offset) {
    throw new FormatError(`${file.label} is a damaged archive, whose directory doesn't fit its contents.`);
  }
  return { members, comment };
}

async function packedSource(file: Input, { name, method, flags, size, packedSize, offset }: Member): Promise<Source> {
  if (flags & ENCRYPTED || (method !== zip.STORED && method !== zip.DEFLATED)) {
    throw new FormatError(`${file.label} is encrypted, or compressed in a way that NumPy doesn't write.`);
  }
  if (size > packedSize * (method === zip.STORED ? 1 : MAX_RATIO)) {
    throw new FormatError(`${file.label} claims ${size} bytes, which its ${packedSize} can't hold.`);
  }
  const local = zip.LOCAL_HEADER.read(file.label, await bytesAt(file, offset, zip.LOCAL_HEADER.bytes));
  const nameAt = offset + zip.LOCAL_HEADER.bytes;
  // No checksum covers a name, but it is there twice.
  if ((await bytesAt(file, nameAt, local.nameLength)).toString() !== name) {
    throw new FormatError(`${file.label} has a damaged name.`);
  }
  return fileSource(file, nameAt + local.nameLength + local.extraLength, packedSize);
}

async function* inflated(packed: Source): AsyncGenerator<Uint8Array, undefined> {
  try {
    yield* inflate(chunksOf(packed));
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    throw code?.startsWith("Z_") ? new FormatError(`${packed.label} is damaged: ${message}.`, { cause }) : cause;
  }
}

function reader(label: string, chunks: AsyncGenerator<Uint8Array, undefined>): Source["read"] {
  let pending: Uint8Array | undefined;
  return async (into) => {
    for (let filled = 0; filled < into.length; ) {
      if (!pending?.length) pending = (await chunks.next()).value;
      if (!pending) throw cutShort(label);
      const part = pending.subarray(0, into.length - filled);
      into.set(part, filled);
      filled += part.length;
      pending = pending.subarray(part.length);
    }
  };
}

/** Lends a member's contents to `use`, and then checks them against the checksum. */
export async function readMember(
  archive: Input,
  member: Member,
  use: (source: Source) => Promise<unknown>,
): Promise<void> {
  const label = `${archive.label}, member ${JSON.stringify(member.name)},`;
  const packed = await packedSource({ ...archive, label }, member);
  const chunks = member.method === zip.DEFLATED ? inflated(packed) : undefined;
  const fill = chunks ? reader(label, chunks) : packed.read;
  let crc = 0;
  const source = {
    label,
    remaining: member.size,
    async read(into: Uint8Array): Promise<void> {
      if (into.length > source.remaining) throw cutShort(label);
      await fill(into);
      source.remaining -= into.length;
      crc = crc32(into, crc);
    },
  };
  try {
    await use(source);
    for await (const _unused of chunksOf(source));
  } finally {
    await chunks?.return(undefined);
  }
  if (crc !== member.crc) throw new FormatError(`${label} is damaged: its checksum is wrong.`);
}
