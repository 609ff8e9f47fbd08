import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { embedded, fusedDevices, onDevices } from "../support/devices.js";
import { expectPicture, noise, picture, reference } from "../support/pictures.js";

const { remap, rotate, warpPerspective } = cl.image;
const COLOURED = { border: "constant", value: [9, 99, 199] };

onDevices(fusedDevices, () => {
  test.each([{}, { border: "reflect" }, COLOURED])("a perspective with %j", (options) => {
    const [host, size] = [noise([13, 27, 3]), [17, 37]];
    const matrix = [
      [1.1, 0.2, -4],
      [-0.1, 1.2, -1],
      [0.004, 0.01, 1],
    ];
    const place = (y, x) => {
      const [across, down, depth] = matrix.map(([a, b, c]) => a * x + b * y + c);
      return [down / depth, across / depth];
    };
    const wanted = reference.bilinear(host, size, place, options);
    expectPicture(warpPerspective(cl.array(host), matrix, { size, ...options }), wanted, 0.51);
  });
});

onDevices([embedded], () => {
  test("right angles move pixels exactly, anticlockwise", () => {
    const img = cl.array(noise([4, 7], "float32"));
    const turned = (degrees) => rotate(img, degrees, { expand: true }).toArray();
    expect(turned(90)).toEqual(img.T.flip({ axis: 0 }).toArray());
    expect(turned(-450)).toEqual(img.T.flip({ axis: 1 }).toArray());
    expect(turned(180)).toEqual(img.flip().toArray());
  });

  test("any angle turns about the centre", () => {
    const [host, cos, sin] = [noise([9, 12], "float64"), Math.sqrt(3) / 2, 0.5];
    const place = (y, x) => [4 + sin * (x - 5.5) + cos * (y - 4), 5.5 + cos * (x - 5.5) - sin * (y - 4)];
    expectPicture(rotate(cl.array(host), 30), reference.bilinear(host, [9, 12], place), 1e-12);
    expect(rotate(cl.array(host), 30, { expand: true }).shape).toEqual([14, 15]);
  });

  test.each([2, 4])("%i bytes with alpha turn as their floats do", (channels) => {
    const img = cl.array(noise([9, 21, channels]));
    const options = { alpha: true, border: "constant" };
    expectPicture(rotate(img, 10, options), cl.gatherSync(rotate(img.astype("float32"), 10, options)), 0.501);
  });

  test("remap broadcasts its places, and rounds them for nearest", () => {
    const img = cl.array(picture([3, 4], "float32", (y, x) => 10 * y + x));
    const [x, y] = [cl.array([0.25, 2.75]), cl.array([[2], [0]], { dtype: "int32" })];
    expect(remap(img, x, y).toArray().flat()).toEqual([20.25, 22.75, 0.25, 2.75]);
    expect(remap(img, x, y, { interpolation: "nearest" }).toArray().flat()).toEqual([20, 23, 0, 3]);
  });

  test.each(["uint8", "float32"])("a place that is not finite lies outside an image of %s", (dtype) => {
    const places = cl.array([[Number.NaN, Infinity, -Infinity, 1e30, 1]]);
    const result = remap(cl.ones([3, 3], { dtype }), places, places, { border: "constant", value: 7 });
    expect(result.toArray()).toEqual([[7, 7, 7, 7, 1]]);
  });

  test("bad arguments are named", () => {
    const img = cl.ones([3, 3]);
    expect(() => warpPerspective(img, [1, 0, 0, 1, 0, 0])).toThrow(/^warpPerspective: .*3 rows of 3/);
    expect(() => rotate(img, Number.NaN)).toThrow(/degrees/);
    expect(() => rotate(img, 1, { expand: true, size: [2, 2] })).toThrow(/either/);
    expect(() => rotate(img, 1, { interpolation: "lanczos" })).toThrow(/nearest, bilinear/);
    expect(() => remap(img, cl.ones([3]), cl.ones([3]))).toThrow(/broadcast to \[height, width\]/);
  });
});
