// Streams a ZIP archive. Sizes follow the data and always have 64 bits, so nothing has to be known ahead.
import { Buffer } from "#host/buffer";
import { crc32, deflate } from "./deflate.js";
import * as zip from "./zip-records.js";

export interface NewMember {
  readonly name: string;
  readonly comment: string;
  readonly chunks: AsyncIterable<Uint8Array>;
}

const ZIP64_VERSION = 45;
const SIZES_FOLLOW_DATA = 1 << 3;
const NAME_IS_UTF8 = 1 << 11;
/** 1 January 1980, so that the same arrays always make the same bytes. */
const EPOCH = (1 << 5) | 1;

function bytesOfText(text: string): Buffer {
  const bytes = Buffer.from(text);
  if (bytes.length <= zip.MAX_TEXT_BYTES && !text.includes("\0")) return bytes;
  throw new RangeError(
    `save: a name must have no NUL. It may have up to ${zip.MAX_TEXT_BYTES} bytes, and so may the list of empty branches.`,
  );
}

/** Gives one member, and returns its length and its entry for the directory. */
async function* memberChunks(
  { name, comment, chunks }: NewMember,
  offset: number,
  compress: boolean,
): AsyncGenerator<Uint8Array, { bytes: number; entry: Buffer }> {
  const [nameBytes, commentBytes] = [name, comment].map(bytesOfText);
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
    zip.DIRECTORY_ENTRY.write({
      ...fields,
      madeBy: ZIP64_VERSION,
      crc: totals.crc,
      offset: zip.SEE_ZIP64,
      commentLength: commentBytes.length,
    }),
    nameBytes,
    zip.ZIP64_EXTRA.write({ ...totals, offset }),
    commentBytes,
  ]);
  return { bytes: header.length + totals.packedSize + zip.DATA_DESCRIPTOR.bytes, entry };
}

export async function* zipChunks(
  members: readonly NewMember[],
  comment: string,
  compress: boolean,
): AsyncGenerator<Uint8Array> {
  const commentBytes = bytesOfText(comment);
  const end = (fields: object): Buffer =>
    Buffer.concat([zip.END.write({ ...fields, commentLength: commentBytes.length }), commentBytes]);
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
  if (members.length === 0) return yield end({});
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
  yield end({ countOnDisk: 0xffff, count: 0xffff, size: zip.SEE_ZIP64, offset: zip.SEE_ZIP64 });
}
