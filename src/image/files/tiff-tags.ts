// Reads the tags of a TIFF's first page, singles out its pages, and adds pages that describe the same data in another way.

/** The tags that say how samples are stored. */
// biome-ignore format: a table
const TAG_NUMBERS = {
  width: 256, height: 257, bits: 258, compression: 259, photometric: 262, stripOffsets: 273, orientation: 274,
  samples: 277, rowsPerStrip: 278, stripBytes: 279, planar: 284, predictor: 317,
  tileWidth: 322, tileHeight: 323, tileOffsets: 324, tileBytes: 325, extraSamples: 338, sampleFormat: 339,
} as const;

type TagName = keyof typeof TAG_NUMBERS;
export type Tags = Partial<Record<TagName, readonly number[]>>;

const TAG_NAMES = Object.keys(TAG_NUMBERS) as TagName[];
const [CLASSIC, BIG] = [42, 43];
const [BYTE, SHORT, LONG, LONG8] = [1, 3, 4, 16];
const TYPE_BYTES: Readonly<Record<number, number>> = { [BYTE]: 1, [SHORT]: 2, [LONG]: 4, [LONG8]: 8 };

export const isLittleEndian = (bytes: Buffer): boolean => bytes.toString("latin1", 0, 2) === "II";

/** How a file's numbers are read, and the bytes in an offset and in a count of entries. */
function numbersOf(bytes: Buffer): { uint(at: number, length: number): number; word: number; countBytes: number } {
  const little = isLittleEndian(bytes);
  const uint = (at: number, length: number): number => {
    if (length === 8) return Number(little ? bytes.readBigUInt64LE(at) : bytes.readBigUInt64BE(at));
    return little ? bytes.readUIntLE(at, length) : bytes.readUIntBE(at, length);
  };
  const [word, countBytes] = uint(2, 2) === BIG ? [8, 8] : [4, 2];
  return { uint, word, countBytes };
}

/**
 * Each page as a file with no other, since sharp would walk all of them to open one. It is one copy of the file, whose
 * links change from page to page. Throws a `RangeError` if they lead outside it, or in a circle.
 */
export function* singlePages(bytes: Buffer): Generator<Buffer> {
  const { uint, word, countBytes } = numbersOf(bytes);
  const [copy, seen] = [Buffer.from(bytes), new Set<number>()];
  for (let link = word; link === word || uint(link, word) !== 0; ) {
    const directory = uint(link, word);
    if (seen.has(directory)) throw new RangeError("its pages lead in a circle");
    seen.add(directory);
    bytes.copy(copy, word, link, link + word);
    link = directory + countBytes + uint(directory, countBytes) * (4 + 2 * word);
    yield copy.fill(0, link, link + word);
  }
}

/** Throws a `RangeError` if the tags lead outside the file. */
export function readTags(bytes: Buffer): Tags {
  const { uint, word, countBytes } = numbersOf(bytes);
  const directory = uint(word, word);
  const tags: Tags = {};
  // An entry has a tag, a type, a count, and a word with the values or, if they don't fit, their offset.
  for (let k = 0; k < uint(directory, countBytes); k++) {
    const entry = directory + countBytes + k * (4 + 2 * word);
    const [tag, size, count] = [uint(entry, 2), TYPE_BYTES[uint(entry + 2, 2)], uint(entry + 4, word)];
    const name = TAG_NAMES.find((each) => TAG_NUMBERS[each] === tag);
    if (!name || !size || tags[name]) continue;
    const start = size * count <= word ? entry + 4 + word : uint(entry + 4 + word, word);
    if (start + size * count > bytes.length) throw new RangeError("a tag's values lie past the end");
    tags[name] = Array.from({ length: count }, (_, i) => uint(start + i * size, size));
  }
  return tags;
}

/** A copy of the file with these pages in the place of its own. Their tags go ahead of the old bytes, so a cut shows. */
export function withPages(bytes: Buffer, pages: readonly Tags[]): Buffer {
  const entriesOf = (page: Tags): [TagName, readonly number[]][] =>
    TAG_NAMES.flatMap((name) => (page[name]?.length ? [[name, page[name]]] : []));
  const sizeOf = (page: Tags): number => entriesOf(page).reduce((sum, [, { length }]) => sum + 12 + 4 * length, 6);
  const head = Buffer.alloc(pages.reduce((sum, page) => sum + sizeOf(page), 8));
  const little = isLittleEndian(bytes);
  let at = bytes.copy(head, 0, 0, 2);
  const put = (value: number, length: number): void => {
    at = little ? head.writeUIntLE(value, at, length) : head.writeUIntBE(value, at, length);
  };
  put(CLASSIC, 2);
  put(8, 4);
  for (const page of pages) {
    const [entries, end] = [entriesOf(page), at + sizeOf(page)];
    const lists = entries.map(([name, values]) => values.map((v) => (name.endsWith("Offsets") ? v + head.length : v)));
    let listAt = at + 6 + 12 * entries.length;
    put(entries.length, 2);
    for (const [k, [name, { length }]] of entries.entries()) {
      put(TAG_NUMBERS[name], 2);
      put(LONG, 2);
      put(length, 4);
      put(length === 1 ? lists[k][0] : listAt, 4);
      listAt += 4 * length;
    }
    put(end < head.length ? end : 0, 4);
    for (const value of lists.flat()) put(value, 4);
  }
  return Buffer.concat([head, bytes]);
}
