// Image files into arrays.
import { nextTurn } from "#host/timers";
import { define } from "../../array/define.js";
import type { NDArray } from "../../array/ndarray.js";
import { upload } from "../../array/storage.js";
import { named } from "../../core/call.js";
import { checkChoice, checkWhole } from "../../core/check.js";
import { asBytes } from "../../core/dtype.js";
import { ShapeError } from "../../core/errors.js";
import { sameShape, showShape } from "../../core/shape.js";
import { type DeviceSelector, type Placement, place } from "../../device/registry.js";
import { CHUNK_BYTES, fileSource, type Input, inputOf } from "../../io/source.js";
import { readArray } from "../../io/streaming.js";
import { copy } from "../../numpy/shapes.js";
import { resize } from "../resize.js";
import { toGray } from "../tone.js";
import { rastersOf } from "./decode.js";
import { type Raster, type RasterDType, type Request, sizeLimit } from "./pixels.js";

const FITS = ["cover", "contain"] as const;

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
  /** With "contain", it shrinks until it lies within `size`. The default is "cover", which cuts nothing off. */
  fit?: (typeof FITS)[number];
  /** Gives a list of all the pages or frames. */
  frames?: Frames;
  /** Refuses, from its header, a file with more pixels than this in the frames that are read. At most 2^28. */
  maxPixels?: number;
  device?: DeviceSelector;
}

/** What a page can draw, in words that need no types of the DOM: a bitmap, an image, a canvas, a video or its frame. */
type Drawable = { readonly width: number } | { readonly displayWidth: number };
type ImageSource = string | URL | Uint8Array | ArrayBuffer | Blob | Drawable;
type Picture = NDArray<RasterDType>;

/** Keeps a picture's proportions, and never enlarges it. */
function shrinkerOf({ size, fit = "cover" }: ImageReadOptions<boolean>): Request["shrunk"] {
  const pick = checkChoice("fit", fit, FITS) === "cover" ? Math.max : Math.min;
  if (size === undefined) return undefined;
  const sides = Array.isArray(size) ? size : [size, size];
  if (sides.length !== 2) throw new ShapeError(named(`a size is [height, width]; got ${showShape(sides)}.`));
  const box = sides.map((side) => checkWhole("a side of size", side, 1));
  return (from) => {
    const factor = Math.min(1, pick(box[0] / from[0], box[1] / from[1]));
    return from.map((length) => Math.max(1, Math.round(length * factor)));
  };
}

/** Does on the device what the decoder has left undone. As a function of `define`, it frees the steps between. */
const finished = define(
  "read",
  ["array", "value", "value"],
  (stored: Picture, { shrunk }: Request, gray: boolean): Picture => {
    const size = stored.shape.slice(0, 2);
    const wanted = shrunk?.(size) ?? size;
    const image = sameShape(wanted, size) ? copy(stored) : resize(stored, wanted, { interpolation: "lanczos" });
    return gray ? toGray(image) : image;
  },
);

/** Copying a large picture in one go would stall the event loop. */
function uploadInTurns(label: string, raster: Raster, placement: Placement): Picture | Promise<Picture> {
  if (raster.data.byteLength <= CHUNK_BYTES) return upload(raster, placement);
  const input = inputOf(label, asBytes(raster.data));
  const readAt: Input["readAt"] = (into, position) => nextTurn().then(() => input.readAt(into, position));
  return readArray(fileSource({ ...input, readAt }), raster, placement) as Promise<Picture>;
}

async function pictureOf(raster: Raster, placement: Placement, request: Request, gray: boolean): Promise<Picture> {
  const stored = await uploadInTurns(request.label, raster, placement);
  try {
    return finished(stored, request, gray);
  } finally {
    stored.dispose();
  }
}

/**
 * Reads a PNM, PNG, JPEG, WebP, GIF, AVIF, BMP or TIFF image, known by its content, from a path, bytes or a `Blob`. It gives
 * grey as `[height, width]`, or sRGB with or without alpha, in uint8 or uint16 and upright by its EXIF tag. A TIFF keeps
 * other bands and other types as they are stored. A cut, damaged or foreign file is a `FormatError`. A page takes a URL
 * for a path, and also an `ImageBitmap`, a canvas or a video frame.
 *
 * @example const photo = await cl.image.read("photo.jpg", { size: [256, 256] });
 */
export const read = define(
  "read",
  ["value", ["gray", "raw", "size", "fit", "frames", "maxPixels", "device"]],
  async <Frames extends boolean = false>(
    source: ImageSource,
    options: ImageReadOptions<Frames> = {},
  ): Promise<Frames extends true ? Picture[] : Picture> => {
    const { gray = false, raw = false, frames = false, maxPixels } = options;
    const placement = place(options.device);
    const shrunk = shrinkerOf(options);
    if (maxPixels !== undefined) checkWhole("maxPixels", maxPixels, 1);
    const label = `read: ${typeof source === "string" || source instanceof URL ? source : "the data"}`;
    const request = { label, raw, shrunk, claim: sizeLimit(label, maxPixels) };
    const pictures: Picture[] = [];
    try {
      for await (const raster of rastersOf(source, request, frames)) {
        pictures.push(await pictureOf(raster, placement, request, gray));
        if (!frames) break;
      }
    } catch (error) {
      for (const picture of pictures) picture.dispose();
      throw error;
    }
    return (frames ? pictures : pictures[0]) as never;
  },
);
