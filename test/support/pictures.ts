// The image filters once more, pixel by pixel in plain JavaScript, on host arrays.

import { expect } from "vitest";
import { hostArrayOf } from "../../src/core/dtype.js";
import * as cl from "../../src/index.js";
import { seeded } from "./common.js";

const { floor, fround } = Math;
const range = (count) => [...Array(count).keys()];

/** A picture whose values are `pixel(y, x, channel)`. */
export function picture(shape, dtype, pixel) {
  const [height, width, channels = 1] = shape;
  const data = hostArrayOf(dtype, height * width * channels);
  for (let i = 0; i < data.length; i++)
    data[i] = pixel(floor(i / channels / width), floor(i / channels) % width, i % channels);
  return { data, shape, dtype };
}

/** Floats are multiples of 1/8, so that short sums of them are exact in any order. */
export function noise(shape, dtype = "uint8", seed = 1) {
  const next = seeded(seed);
  const draw = { uint8: () => next(256), uint16: () => next(65536), int16: () => next(65536) - 32768 }[dtype];
  return picture(shape, dtype, draw ?? (() => (next(512) - 256) / 8));
}

/** Reads a picture anywhere, also beyond its edges. */
export function reader({ data, shape: [height, width, channels = 1] }, { border = "replicate", value = 0 } = {}) {
  const inside = (given, length) => {
    if (border === "replicate" || length === 1) return Math.min(Math.max(given, 0), length - 1);
    let i = given;
    while (i < 0 || i >= length) i = i < 0 ? -i : 2 * (length - 1) - i;
    return i;
  };
  return (y, x, channel) =>
    border === "constant" && (y < 0 || y >= height || x < 0 || x >= width)
      ? (value[channel] ?? value)
      : data[(inside(y, height) * width + inside(x, width)) * channels + channel];
}

function windows(img, [height, width], options, fold, dtype = img.dtype) {
  const at = reader(img, options);
  const taps = range(height * width).map((k) => [floor(k / width) - (height >> 1), (k % width) - (width >> 1)]);
  return picture(img.shape, dtype, (y, x, c) => fold(taps.map(([dy, dx]) => at(y + dy, x + dx, c))));
}

export function weighted(img, rows, options, finish, dtype = img.dtype) {
  const weights = rows.flat();
  const fold = (values) => finish(values.reduce((sum, value, k) => sum + value * weights[k], 0));
  return windows(img, [rows.length, rows[0].length], options, fold, dtype);
}

export function expectPicture(result, wanted, tolerance = 0) {
  const { data, shape, dtype } = cl.gatherSync(result);
  expect(shape).toEqual(wanted.shape);
  if (tolerance === 0) expect(dtype).toBe(wanted.dtype);
  const differs = (got, i) => !(Object.is(got, wanted.data[i]) || Math.abs(got - wanted.data[i]) <= tolerance);
  const at = data.findIndex(differs);
  expect(at, `got ${data[at]} for ${wanted.data[at]} in ${dtype}[${shape}]`).toBe(-1);
}

export const outer = (down, across) => down.map((a) => across.map((b) => a * b));
export const binomials = (size) =>
  size === 1 ? [1] : [...binomials(size - 1), 0].map((weight, k, row) => weight + (row[k - 1] ?? 0));
const rounded = (value, { rounding } = {}) => floor(rounding === "down" ? value : value + 0.5);
const mean = (img, count, options) => (sum) =>
  img.dtype.startsWith("float") ? sum / count : rounded(sum / count, options);
const middle = (values) => (values.some(Number.isNaN) ? Number.NaN : values.sort((a, b) => a - b)[values.length >> 1]);
const SLOPES = { 3: [-1, 0, 1], 5: [-1, -2, 0, 2, 1], 7: [-1, -4, -5, 0, 5, 4, 1] };

const sidesOf = (size) => (Array.isArray(size) ? size : [size, size]);

export const reference = {
  median: (img, size, options) => windows(img, sidesOf(size), options, middle),
  erode: (img, size, options) => windows(img, sidesOf(size), options, (values) => Math.min(...values)),
  dilate: (img, size, options) => windows(img, sidesOf(size), options, (values) => Math.max(...values)),
  box(img, size, options) {
    const [down, across] = sidesOf(size).map((side) => Array(side).fill(1));
    return weighted(img, outer(down, across), options, mean(img, down.length * across.length, options));
  },
  gaussian(img, size, options) {
    const [height, width] = sidesOf(size);
    const weights = outer(binomials(height), binomials(width));
    return weighted(img, weights, options, mean(img, 2 ** (height + width - 2), options));
  },
  sobel(img, { size = 3, ...options } = {}) {
    const dtype = { uint8: size === 7 ? "int32" : "int16", uint16: "int32" }[img.dtype] ?? img.dtype;
    return {
      dx: weighted(img, outer(binomials(size), SLOPES[size]), options, (sum) => sum, dtype),
      dy: weighted(img, outer(SLOPES[size], binomials(size)), options, (sum) => sum, dtype),
    };
  },
  nearest(img, size) {
    const at = reader(img);
    const source = (i, axis) => floor(fround((i + 0.5) * fround(img.shape[axis] / size[axis])));
    return picture([...size, ...img.shape.slice(2)], img.dtype, (y, x, c) => at(source(y, 0), source(x, 1), c));
  },
  /** `place(y, x)` is where each pixel comes from. The values are not rounded. */
  bilinear(img, size, place, options) {
    const at = reader(img, options);
    return picture([...size, ...img.shape.slice(2)], "float64", (row, column, c) => {
      const [y, x] = place(row, column);
      const [top, left] = [floor(y), floor(x)];
      const along = (j) => at(j, left, c) * (1 - (x - left)) + at(j, left + 1, c) * (x - left);
      return along(top) * (1 - (y - top)) + along(top + 1) * (y - top);
    });
  },
  toGray(img, { rounding } = {}) {
    const at = reader(img);
    if (rounding !== "down") {
      const luma = (y, x) => rounded((2126 * at(y, x, 0) + 7152 * at(y, x, 1) + 722 * at(y, x, 2)) / 10000);
      return picture(img.shape.slice(0, 2), img.dtype, luma);
    }
    const part = (y, x, c) => fround(fround([0.2126, 0.7152, 0.0722][c]) * at(y, x, c));
    return picture(img.shape.slice(0, 2), img.dtype, (y, x) =>
      fround(fround(part(y, x, 0) + part(y, x, 1)) + part(y, x, 2)),
    );
  },
};
