// The fixed parts of a ZIP archive's records, laid out once for reading and for writing.
import { Buffer } from "#host/buffer";
import { FormatError } from "../core/errors.js";

export const STORED = 0;
export const DEFLATED = 8;
/** In a 32-bit field, it says that the value is in a 64-bit one. */
export const SEE_ZIP64 = 0xffffffff;
export const ZIP64_EXTRA_ID = 1;
/** For a name or a comment. */
export const MAX_TEXT_BYTES = 0xffff;

/** A signature, and then little-endian fields of the given widths. */
class ZipRecord<Field extends string> {
  readonly signature: Buffer;
  readonly bytes: number;
  readonly #fields: { name: Field; offset: number; width: number }[];

  constructor(signature: string, widths: Record<Field, 2 | 4 | 8>) {
    this.signature = Buffer.from(signature, "latin1");
    let end = signature.length;
    this.#fields = (Object.entries(widths) as [Field, number][]).map(([name, width]) => {
      end += width;
      return { name, offset: end - width, width };
    });
    this.bytes = end;
  }

  isAt(bytes: Buffer, at: number): boolean {
    return at >= 0 && at + this.bytes <= bytes.length && this.signature.every((byte, k) => bytes[at + k] === byte);
  }

  read(label: string, bytes: Buffer, at = 0): Record<Field, number> {
    if (!this.isAt(bytes, at)) throw new FormatError(`${label} is a cut or damaged archive.`);
    const values = this.#fields.map(({ name, offset, width }) => [
      name,
      width === 8 ? Number(bytes.readBigUInt64LE(at + offset)) : bytes.readUIntLE(at + offset, width),
    ]);
    return Object.fromEntries(values);
  }

  /** Fields that are left out are 0. */
  write(values: Partial<Record<Field, number>>): Buffer {
    const bytes = Buffer.alloc(this.bytes);
    bytes.set(this.signature);
    for (const { name, offset, width } of this.#fields) {
      if (width === 8) bytes.writeBigUInt64LE(BigInt(values[name] ?? 0), offset);
      else bytes.writeUIntLE(values[name] ?? 0, offset, width);
    }
    return bytes;
  }
}

// biome-ignore format: one line for each part of a record
const ENTRY = {
  version: 2, flags: 2, method: 2, time: 2, date: 2,
  crc: 4, packedSize: 4, size: 4,
  nameLength: 2, extraLength: 2,
} as const;

export const LOCAL_HEADER = new ZipRecord("PK\x03\x04", ENTRY);
export const DATA_DESCRIPTOR = new ZipRecord("PK\x07\x08", { crc: 4, packedSize: 8, size: 8 });
// biome-ignore format: one line for each part of a record
export const DIRECTORY_ENTRY = new ZipRecord("PK\x01\x02", {
  madeBy: 2, ...ENTRY,
  commentLength: 2, disk: 2, isText: 2, attributes: 4, offset: 4,
});
// biome-ignore format: one line for each part of a record
export const END = new ZipRecord("PK\x05\x06", {
  disks: 4, countOnDisk: 2, count: 2, size: 4, offset: 4, commentLength: 2,
});
// biome-ignore format: one line for each part of a record
export const ZIP64_END = new ZipRecord("PK\x06\x06", {
  bytesAfter: 8, madeBy: 2, version: 2,
  disks: 8, countOnDisk: 8, count: 8, size: 8, offset: 8,
});
export const ZIP64_LOCATOR = new ZipRecord("PK\x06\x07", { disk: 4, offset: 8, diskCount: 4 });
/** The extra field as we write it, with all three values. Others write only those that need 64 bits. */
export const ZIP64_EXTRA = new ZipRecord("\x01\0\x18\0", { size: 8, packedSize: 8, offset: 8 });
