// Image files into arrays.
import { define } from "../../array/define.js";
import type { NDArray } from "../../array/ndarray.js";
import { upload } from "../../array/storage.js";
import { named } from "../../core/call.js";
import { checkWhole } from "../../core/check.js";
import { isArrayBuffer } from "../../core/dtype.js";
import { FormatError, ShapeError } from "../../core/errors.js";
import { type Shape, sameShape, showShape } from "../../core/shape.js";
import { type DeviceSelector, type Placement, place } from "../../device/registry.js";
import { CHUNK_BYTES, checkPath, fileSource, type OpenFile, readBytes, withFile } from "../../io/source.js";
import { resize } from "../resize.js";
import { toGray } from "../tone.js";
import { decodeBmp, isBmp } from "./bmp.js";
import { decode, decodeFrames, hasCodec } from "./codecs.js";
import { covering, type Raster, type RasterDType, type Request, sizeLimit } from "./pixels.js";
import { decodePnm, isPnm } from "./pnm.js";
import { decodeTiff, isTiff } from "./tiff.js";

/** Options of `read`. */
export interface ImageReadOptions<Frames extends boolean = false> {
  /** Gives `[height, width]` whatever the file has, by `toGray`. */
  gray?: boolean;
  /** Gives RGB values as they are stored. By default a colour profile converts them to sRGB. */
  raw?: boolean;
  /**
   * Shrinks a larger picture, in its own proportions, until it just covers `[height, width]` or a square of this side.
   * A JPEG is then decoded small, which is several times faster.
   */
  size?: number | readonly number[];
  /** Gives a list of all the pages or frames. */
  frames?: Frames;
  /** Refuses, from its header, a file with more pixels than this in the frames that are read. At most 2^28. */
  maxPixels?: number;
  device?: DeviceSelector;
}

type ImageSource = string | URL | Uint8Array | ArrayBuffer | Blob;
type Picture = NDArray<RasterDType>;

/** Gives the first frame, or with `all` each in turn. */
type Decoder = (
  request: Request,
  bytes: Buffer,
  all: boolean,
) => Iterable<Raster | Promise<Raster>> | AsyncIterable<Raster>;

const SIGNATURE_BYTES = 18;
/** The most that Node reads at once. */
const MAX_FILE_BYTES = 2 ** 31 - 1;

function decoderOf(label: string, bytes: Buffer): Decoder {
  const start = bytes.toString("latin1", 0, SIGNATURE_BYTES);
  if (isPnm(start)) return decodePnm;
  if (isBmp(start)) return (request, bytes) => [decodeBmp(request, bytes)];
  if (isTiff(start)) return decodeTiff;
  if (hasCodec(start)) return (request, bytes, all) => (all ? decodeFrames(request, bytes) : [decode(request, bytes)]);
  throw new FormatError(
    `${label} is ${bytes.length > 0 ? "not a PNM, PNG, JPEG, WebP, GIF, AVIF, BMP or TIFF image" : "empty"}.`,
  );
}

/** A large file that is no image is refused by its first bytes. */
async function contentsOf(file: OpenFile): Promise<Buffer> {
  if (file.size > CHUNK_BYTES) decoderOf(file.label, await readBytes(fileSource(file), SIGNATURE_BYTES));
  if (file.size > MAX_FILE_BYTES) throw new FormatError(`${file.label} is past the limit of 2 GiB for an image file.`);
  return file.handle.readFile();
}

async function load(source: ImageSource): Promise<{ label: string; bytes: Buffer }> {
  if (ArrayBuffer.isView(source))
    return { label: "read: the data", bytes: Buffer.from(source.buffer, source.byteOffset, source.byteLength) };
  if (isArrayBuffer(source)) return load(new Uint8Array(source));
  if (source instanceof Blob) return load(await source.arrayBuffer());
  checkPath(source);
  const label = `read: ${source}`;
  return { label, bytes: await withFile(label, source, contentsOf) };
}

function checkedSize(size: number | Shape): Shape {
  const sides = Array.isArray(size) ? size : [size, size];
  if (sides.length !== 2) throw new ShapeError(named(`a size is [height, width]; got ${showShape(sides)}.`));
  return sides.map((side) => checkWhole("a side of size", side, 1));
}

/** Does on the device what the decoder has left undone. As a function of `define`, it frees the steps between. */
const toPicture = define(
  "read",
  ["value", "value", "value", "value"],
  (raster: Raster, placement: Placement, size: Shape | undefined, gray: boolean): Picture => {
    const [stored, wanted] = [upload(raster, placement), covering(raster.shape, size)];
    const fits = sameShape(wanted, raster.shape.slice(0, 2));
    const image = fits ? stored : resize(stored, wanted, { interpolation: "lanczos" });
    return gray ? toGray(image) : image;
  },
);

/**
 * Reads a PNM, PNG, JPEG, WebP, GIF, AVIF, BMP or TIFF image, known by its content, from a path, bytes or a `Blob`. It gives
 * grey as `[height, width]`, or sRGB with or without alpha, in uint8 or uint16 and upright by its EXIF tag. A TIFF keeps
 * other bands and other types as they are stored. A cut, damaged or foreign file is a `FormatError`.
 *
 * @example const photo = await cl.image.read("photo.jpg", { size: [256, 256] });
 */
export const read = define(
  "read",
  ["value", ["gray", "raw", "size", "frames", "maxPixels", "device"]],
  async <Frames extends boolean = false>(
    source: ImageSource,
    options: ImageReadOptions<Frames> = {},
  ): Promise<Frames extends true ? Picture[] : Picture> => {
    const { gray = false, raw = false, frames = false, maxPixels } = options;
    const placement = place(options.device);
    const size = options.size === undefined ? undefined : checkedSize(options.size);
    if (maxPixels !== undefined) checkWhole("maxPixels", maxPixels, 1);
    const { label, bytes } = await load(source);
    const request = { label, raw, size, claim: sizeLimit(label, maxPixels) };
    const pictures: Picture[] = [];
    try {
      for await (const raster of decoderOf(label, bytes)(request, bytes, frames)) {
        pictures.push(toPicture(raster, placement, size, gray));
        if (!frames) break;
      }
    } catch (error) {
      for (const picture of pictures) picture.dispose();
      throw error;
    }
    return (frames ? pictures : pictures[0]) as never;
  },
);
