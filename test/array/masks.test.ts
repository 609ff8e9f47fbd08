import { expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { bothSchedules, bothTiers, onDevices } from "../support/devices.js";
import { expectElements, wholeNumbers } from "../support/routines.js";

function checkScatterAdd(length, width, count, dtype) {
  const [target, values] = [length, count].map((rows) => wholeNumbers([rows, width], dtype, 9, rows));
  const indices = wholeNumbers([count], "int32", 2 * length);
  const wanted = target.data.slice();
  const parts = wanted.length / length;
  for (const [i, index] of indices.data.entries())
    for (let j = 0; j < parts; j++) wanted[((index + length) % length) * parts + j] += values.data[i * parts + j];
  expectElements(
    cl.array(target).scatterAdd(cl.array(indices), cl.array(values)),
    wanted,
    `${dtype}[${length}, ${width}]`,
  );
}

onDevices(bothSchedules, () => {
  it("finds the non-zero elements of any number", () => {
    for (const length of [4095, 4096, 4097, 20_001]) {
      const host = wholeNumbers([length], "int16", 3);
      expectElements(
        cl.array(host).nonzero()[0],
        [...host.data.keys()].filter((i) => host.data[i] !== 0),
      );
    }
  });

  it("adds up repeated indices, in a small target and in a large one", () => {
    checkScatterAdd(5, 8, 30_000, "float32");
    checkScatterAdd(9000, 3, 5000, "float32");
  });
});

onDevices(bothTiers, () => {
  const cube = () => cl.arange(12).reshape([2, 3, 2]);

  it("gives indices for each axis", () => {
    const indices = cl.array([[[0, NaN]], [[-0, 2]], [[1, 0]]]).nonzero();
    expect(indices.map((a) => a.toArray())).toEqual([
      [0, 1, 2],
      [0, 0, 0],
      [1, 1, 0],
    ]);
    expect([cl.zeros([4, 2]), cl.zeros([0, 2])].map((a) => a.nonzero()[1].shape)).toEqual([[0], [0]]);
    expect(() => cl.array(1).nonzero()).toThrow(cl.ShapeError);
  });

  it("reads through a mask anywhere in an index", () => {
    const a = cube();
    expect(a.get(a.gt(8)).toArray()).toEqual([9, 10, 11]);
    expect(a.get(":", [true, false, true], 1).toArray()).toEqual([
      [1, 5],
      [7, 11],
    ]);
    expect(a.get("...", a.get(0).mod(5).eq(0)).toArray()).toEqual([
      [0, 5],
      [6, 11],
    ]);
    expect(a.get([true, true], null, ":", [1, 0]).toArray()).toEqual([[[1, 3, 5]], [[6, 8, 10]]]);
    expect(a.get(a.sum({ axis: 2 }).lt(0)).shape).toEqual([0, 2]);
    expect([true, false].map((flag) => a.get(cl.array(flag)).shape)).toEqual([
      [1, 2, 3, 2],
      [0, 2, 3, 2],
    ]);
    expect(() => a.get(":", [true, false])).toThrow(/mask of shape \[2\] doesn't match the axes \[3\]/);
    expect(() => a.get(0, a.gt(0))).toThrow(/4 indices/);
  });

  it("writes through a mask, one value or one for each true element", () => {
    const a = cube();
    const before = a.get("...");
    a.set([a.gt(8)], [-1, -2, -3]);
    a.set([0, [true, false, true]], [[20], [30]]);
    a.set(["...", [false, true]], a.get("...", ":1"));
    expect(a.flatten().toArray()).toEqual([20, 20, 2, 2, 30, 30, 6, 6, 8, 8, -2, -2]);
    expect(before.toArray()).toEqual(cube().toArray());
    expect(() => a.set([a.lt(0)], [1, 2, 3])).toThrow(cl.ShapeError);
  });

  it("adds in every dtype", () => {
    for (const dtype of ["int8", "uint16", "int32", "uint64", "float64", "complex64"]) {
      checkScatterAdd(4, 1, 100_000, dtype);
      checkScatterAdd(50, 4, 99, dtype);
    }
    expect(cl.array([false, false, true]).scatterAdd([1, 1, 2], true).toArray()).toEqual([false, true, true]);
    expect(
      cl
        .zeros([2, 2])
        .scatterAdd(
          [
            [0, 0],
            [1, 0],
          ],
          [1, 10],
        )
        .toArray(),
    ).toEqual([
      [3, 30],
      [1, 10],
    ]);
    expect(cl.ones([2]).scatterAdd([], 1).toArray()).toEqual([1, 1]);
  });

  it("reports an index out of range", () => {
    expect(() => cl.zeros([3]).scatterAdd([3], 1)).toThrow(cl.IndexError);
    expect(() =>
      cl
        .zeros([3])
        .scatterAdd(cl.array([0n, -4n]), 1)
        .toArray(),
    ).toThrow(/Index -4 .* length 3/);
  });
});
