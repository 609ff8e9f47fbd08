// Streams a ZIP archive. Sizes follow the data and always have 64 bits, so nothing has to be known ahead.
import { crc32, deflate } from "./deflate.js";
import * as zip from "./zip-records.js";

export interface NewMember {
  readonly name: string;
  readonly chunks: AsyncIterable<Uint8Array>;
}

const ZIP64_VERSION = 45;
const SIZES_FOLLOW_DATA = 1 << 3;
const NAME_IS_UTF8 = 1 << 11;
/** 1 January 1980, so that the same arrays always make the same bytes. */
const EPOCH = (1 << 5) | 1;
const MAX_NAME_BYTES = 0xffff;

/** Gives one member, and returns its length and its entry for the directory. */
async function* memberChunks(
  { name, chunks }: NewMember,
  offset: number,
  compress: boolean,
): AsyncGenerator<Uint8Array, { bytes: number; entry: Buffer }> {
  const nameBytes = Buffer.from(name);
  if (nameBytes.length > MAX_NAME_BYTES || name.includes("\0")) {
    throw new RangeError(`save: an array's name must have no NUL, and at most ${MAX_NAME_BYTES} bytes.`);
  }
  const fields = {
    version: ZIP64_VERSION,
    flags: SIZES_FOLLOW_DATA | NAME_IS_UTF8,
    method: compress ? zip.DEFLATED : zip.STORED,
    date: EPOCH,
    packedSize: zip.SEE_ZIP64,
    size: zip.SEE_ZIP64,
    nameLength: nameBytes.length,
    extraLength: zip.ZIP64_EXTRA.bytes,
  };
  const header = Buffer.concat([zip.LOCAL_HEADER.write(fields), nameBytes, zip.ZIP64_EXTRA.write({})]);
  yield header;

  const totals = { crc: 0, size: 0, packedSize: 0 };
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      totals.crc = crc32(chunk, totals.crc);
      totals.size += chunk.length;
      yield chunk;
    }
  }
  for await (const chunk of compress ? deflate(counted()) : counted()) {
    totals.packedSize += chunk.length;
    yield chunk;
  }
  yield zip.DATA_DESCRIPTOR.write(totals);

  const entry = Buffer.concat([
    zip.DIRECTORY_ENTRY.write({ ...fields, madeBy: ZIP64_VERSION, crc: totals.crc, offset: zip.SEE_ZIP64 }),
    nameBytes,
    zip.ZIP64_EXTRA.write({ ...totals, offset }),
  ]);
  return { bytes: header.length + totals.packedSize + zip.DATA_DESCRIPTOR.bytes, entry };
}

export async function* zipChunks(members: readonly NewMember[], compress: boolean): AsyncGenerator<Uint8Array> {
  const entries: Buffer[] = [];
  let offset = 0;
  for (const member of members) {
    const { bytes, entry } = yield* memberChunks(member, offset, compress);
    entries.push(entry);
    offset += bytes;
  }
  const directory = Buffer.concat(entries);
  yield directory;
  // NumPy knows an archive with no members only by a plain end record at its start.
  if (members.length === 0) return yield zip.END.write({});
  yield zip.ZIP64_END.write({
    bytesAfter: zip.ZIP64_END.bytes - 12,
    madeBy: ZIP64_VERSION,
    version: ZIP64_VERSION,
    countOnDisk: members.length,
    count: members.length,
    size: directory.length,
    offset,
  });
  yield zip.ZIP64_LOCATOR.write({ offset: offset + directory.length, diskCount: 1 });
  yield zip.END.write({ countOnDisk: 0xffff, count: 0xffff, size: zip.SEE_ZIP64, offset: zip.SEE_ZIP64 });
}
