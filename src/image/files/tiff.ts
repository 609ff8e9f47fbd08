// TIFF holds both pictures and measurements. sharp can't read float64 or tiles in separate planes, and mixes up grey
// planes. For those it gets new tags, which describe each plane as a page and each float64 as eight bytes.
import { DTYPES } from "../../core/dtype.js";
import { FormatError } from "../../core/errors.js";
import { range } from "../../core/shape.js";
import { decode } from "./codecs.js";
import { type Raster, type Request, shapeOf, sizeLimit, undecodable } from "./pixels.js";
import { isLittleEndian, readTags, singlePages, type Tags, withPages } from "./tiff-tags.js";

/** Values of tags. */
const PHOTOMETRIC = { minIsBlack: 1, rgb: 2 };
const SAMPLE_FORMAT = { unsigned: 1, float: 3 };
const UNSPECIFIED_EXTRA_SAMPLE = 0;
const SEPARATE_PLANES = 2;
const NO_PREDICTOR = 1;

export const isTiff = (start: string): boolean => /^(II[*+]\0|MM\0[*+])/.test(start);

interface Layout {
  readonly channels: number;
  readonly planes: number;
  readonly bits: number;
  readonly format: number;
  readonly isGrey: boolean;
  readonly isRgb: boolean;
  readonly isFloat64: boolean;
  readonly hasAlpha: boolean;
  readonly predicts: boolean;
}

function layoutOf(tags: Tags): Layout {
  const { photometric, samples, bits, sampleFormat, extraSamples, planar, predictor } = tags;
  const channels = samples?.[0] ?? 1;
  return {
    channels,
    isGrey: photometric?.[0] === PHOTOMETRIC.minIsBlack,
    isRgb: photometric?.[0] === PHOTOMETRIC.rgb,
    hasAlpha: (extraSamples?.[0] ?? UNSPECIFIED_EXTRA_SAMPLE) !== UNSPECIFIED_EXTRA_SAMPLE,
    planes: planar?.[0] === SEPARATE_PLANES ? channels : 1,
    bits: bits?.[0] ?? 1,
    format: sampleFormat?.[0] ?? SAMPLE_FORMAT.unsigned,
    isFloat64: bits?.[0] === 64 && sampleFormat?.[0] === SAMPLE_FORMAT.float,
    predicts: (predictor?.[0] ?? NO_PREDICTOR) !== NO_PREDICTOR,
  };
}

/** One page for each plane, of `samples` grey bands. */
function pagesOf(tags: Tags, planes: number, samples: number, bits: number, format: number): Tags[] {
  return range(planes).map((plane) => {
    const own = (list: readonly number[] = []): number[] =>
      list.slice((plane * list.length) / planes, ((plane + 1) * list.length) / planes);
    return {
      ...tags,
      photometric: [PHOTOMETRIC.minIsBlack],
      planar: undefined,
      samples: [samples],
      bits: Array(samples).fill(bits),
      sampleFormat: Array(samples).fill(format),
      extraSamples: Array(samples - 1).fill(UNSPECIFIED_EXTRA_SAMPLE),
      stripOffsets: own(tags.stripOffsets),
      stripBytes: own(tags.stripBytes),
      tileOffsets: own(tags.tileOffsets),
      tileBytes: own(tags.tileBytes),
    };
  });
}

function asFloat64({ data, shape: [height, width, count] }: Raster, littleEndian: boolean): Raster {
  const { buffer } = new Uint8Array(data);
  if (!littleEndian) Buffer.from(buffer).swap64();
  return { data: new Float64Array(buffer), shape: shapeOf(height, width, count / 8), dtype: "float64" };
}

function interleave(planes: readonly Raster[]): Raster {
  if (planes.length === 1) return planes[0];
  const [{ shape, dtype }] = planes;
  const data = new DTYPES[dtype].Host(shape[0] * shape[1] * planes.length) as Raster["data"];
  for (const [band, plane] of planes.entries()) {
    for (let k = 0; k < plane.data.length; k++) data[k * planes.length + band] = plane.data[k];
  }
  return { data, shape: [...shape, planes.length], dtype };
}

async function decodeByPlanes({ label, claim }: Request, bytes: Buffer, tags: Tags): Promise<Raster> {
  const { channels, planes, bits, format, isFloat64, predicts } = layoutOf(tags);
  if (isFloat64 && predicts) throw new FormatError(`${label} is a TIFF of a rare kind: float64 with a predictor.`);
  claim(tags.width?.[0] ?? 0, tags.height?.[0] ?? 0, channels);
  if (channels < 1 || channels > 0xffff) throw new FormatError(`${label} claims to have ${channels} bands.`);
  const pages = isFloat64
    ? pagesOf(tags, planes, (8 * channels) / planes, 8, SAMPLE_FORMAT.unsigned)
    : pagesOf(tags, planes, 1, bits, format);
  const relabelled = withPages(bytes, pages);
  const decoded: Raster[] = [];
  for (const page of range(planes)) {
    const plane = await decode({ label, raw: true, claim: sizeLimit(label) }, relabelled, { bands: true, page });
    decoded.push(isFloat64 ? asFloat64(plane, isLittleEndian(bytes)) : plane);
  }
  return interleave(decoded);
}

/** A picture comes as from any other format. Other samples and further bands come as they are stored. */
function decodeFirstPage(request: Request, bytes: Buffer): Promise<Raster> {
  const tags = readTags(bytes);
  const { channels, isGrey, isRgb, hasAlpha, planes, bits, format, isFloat64 } = layoutOf(tags);
  if (!isGrey && !isRgb) return decode(request, bytes);
  const hasTiledPlanes = tags.planar?.[0] === SEPARATE_PLANES && tags.tileOffsets !== undefined;
  if (isFloat64 || hasTiledPlanes || (isGrey && planes > 1)) return decodeByPlanes(request, bytes, tags);
  const isPicture = channels <= (isRgb ? 4 : hasAlpha ? 2 : 1) && format === SAMPLE_FORMAT.unsigned && bits <= 16;
  return decode(request, bytes, { bands: !isPicture });
}

export async function* decodeTiff(request: Request, bytes: Buffer, all: boolean): AsyncGenerator<Raster> {
  try {
    for (const page of all ? singlePages(bytes) : [bytes]) yield await decodeFirstPage(request, page);
  } catch (error) {
    throw error instanceof RangeError ? undecodable(request.label, error) : error;
  }
}
