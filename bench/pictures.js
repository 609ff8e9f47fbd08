// The image workloads, in the form of workloads.js. Each check works out some pixels from the source by itself.
import * as cl from "clarray";
import { expectClose, samples, total, uniform } from "./data.js";

const { gaussian, median, resize, sobel, threshold, toGray } = cl.image;
const { floor, fround, round } = Math;
const BINOMIALS = [1, 4, 6, 4, 1];

function noise(shape) {
  const data = new Uint8Array(shape.reduce((size, length) => size * length));
  for (let i = 0; i < data.length; i++) data[i] = uniform() * 256;
  return { data, shape, dtype: "uint8" };
}

const pipeline = (gray) =>
  gaussian(median(resize(gray, [gray.shape[0] >> 1, gray.shape[1] >> 1], { interpolation: "nearest" }), 3), 5);

/** A function of row and column, continued past the edges. */
const replicated = (height, width, pixel) => (y, x) =>
  pixel(Math.min(Math.max(y, 0), height - 1), Math.min(Math.max(x, 0), width - 1));

const blurred = (pixel) => (y, x) =>
  (128 + total(5, (j) => total(5, (i) => BINOMIALS[j] * BINOMIALS[i] * pixel(y + j - 2, x + i - 2)))) >> 8;

function expectPixels(out, width, pixel) {
  for (const i of samples(out.length)) expectClose(out[i], pixel(floor(i / width), i % width), 0);
}

function checkPipeline(out, [height, width], gray) {
  const small = replicated(height / 2, width / 2, (y, x) => gray((2 * y + 1) * width + 2 * x + 1));
  const middle = (y, x) =>
    [-1, 0, 1].flatMap((j) => [-1, 0, 1].map((i) => small(y + j, x + i))).sort((a, b) => a - b)[4];
  expectPixels(out, width / 2, blurred(replicated(height / 2, width / 2, middle)));
}

export const pictures = {
  image: {
    inputs: () => [noise([4320, 7680])],
    run: pipeline,
    check: ([out], [source], [shape]) => checkPipeline(out, shape, (i) => source[i]),
  },

  colour: {
    inputs: () => [noise([4320, 7680, 3])],
    run: (img) => pipeline(toGray(img)),
    check([out], [source], [shape]) {
      const part = (i, channel) => fround(fround([0.2126, 0.7152, 0.0722][channel]) * source[3 * i + channel]);
      checkPipeline(out, shape, (i) => round(fround(fround(part(i, 0) + part(i, 1)) + part(i, 2))));
    },
  },

  edges: {
    inputs: () => [noise([4319, 7679])],
    run(img) {
      const [dx, dy] = Object.values(sobel(gaussian(img, 5))).map((gradient) => gradient.astype("float32"));
      return threshold(dx.square().add(dy.square()).sqrt(), 100, { pass: 255 }).astype("uint8");
    },
    check([out], [source], [[height, width]]) {
      const smooth = replicated(height, width, blurred(replicated(height, width, (y, x) => source[y * width + x])));
      expectPixels(out, width, (y, x) => {
        const dx = total(3, (k) => [1, 2, 1][k] * (smooth(y + k - 1, x + 1) - smooth(y + k - 1, x - 1)));
        const dy = total(3, (k) => [1, 2, 1][k] * (smooth(y + 1, x + k - 1) - smooth(y - 1, x + k - 1)));
        return dx * dx + dy * dy > 100 * 100 ? 255 : 0;
      });
    },
  },
};
