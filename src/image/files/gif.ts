// Finds whether a GIF is cut short. sharp gives such a file's frames as far as they go, and says nothing.

const [EXTENSION, IMAGE] = [0x21, 0x2c];
const [SCREEN_FLAGS_AT, SCREEN_BYTES, IMAGE_BYTES] = [10, 13, 10];

const paletteBytes = (flags: number): number => (flags & 0x80 ? 6 << (flags & 7) : 0);

/** Whether the file ends within one of its first `frames` frames. The byte that closes a file is often left out. */
export function isCutGif(bytes: Buffer, frames: number): boolean {
  let at = SCREEN_BYTES + paletteBytes(bytes[SCREEN_FLAGS_AT]);
  for (let seen = 0; seen < frames && (bytes[at] === EXTENSION || bytes[at] === IMAGE); at++) {
    if (bytes[at] === EXTENSION) at += 2;
    else [at, seen] = [at + IMAGE_BYTES + paletteBytes(bytes[at + IMAGE_BYTES - 1]) + 1, seen + 1];
    // The data is in blocks that start with their length, up to an empty one.
    while (bytes[at] > 0) at += 1 + bytes[at];
    if (at >= bytes.length) return true;
  }
  return false;
}
