import { describe, expect, it } from "vitest";
import "../../support/small-tiles.js";
import { ALL_DTYPES, isInexact } from "../../../src/core/dtype.js";
import { range, sizeOf } from "../../../src/core/shape.js";
import * as cl from "../../../src/index.js";
import { counted, runScript, seeded, withGpuSchedule } from "../../support/common.js";
import { bothTiers, embedded, fusedDevices, fusedEmbedded, onDevices } from "../../support/devices.js";
import { productError, randomArray } from "../../support/matrices.js";

/** In epsilons of the largest element. */
const TOLERANCE = 12;
const whole = (shape) => randomArray(shape, "int32");
const byDefinition = (a, b) => a.expandDims(-1).mul(b.expandDims(-3)).sum({ axis: -2 });

function expectProduct(a, b) {
  expect(productError(a.matmul(b), a, b), `${a.dtype}[${a.shape}] by [${b.shape}]`).toBeLessThan(TOLERANCE);
}

onDevices(fusedDevices.slice(1), () => {
  it("multiplies ragged, transposed and deep matrices", () => {
    expectProduct(randomArray([271, 259], "float32"), randomArray([259, 263], "float32"));
    expectProduct(randomArray([9000, 12]).transpose(), randomArray([9000, 20]));
  });
});

onDevices([...bothTiers, withGpuSchedule(fusedEmbedded)], () => {
  describe("matmul", () => {
    it("is right on both sides of every tile's edge, in every layout", () => {
      const next = seeded(1);
      const edges = [4, 8, 16, 32, 64, 128, 256, 264];
      const length = () => edges[next(edges.length)] + next(3) - 1;
      const layouts = [
        (rows, columns, dtype) => randomArray([rows, columns], dtype),
        (rows, columns, dtype) => randomArray([columns, rows], dtype).transpose(),
        (rows, columns, dtype) => randomArray([rows + 2, columns + 3], dtype).get("1:-1", "3:"),
        (rows, columns, dtype) => randomArray([rows, 2 * columns], dtype).get("::-1", "::2"),
      ];
      for (let turn = 0; turn < 32; turn++) {
        const [rows, depth, columns, dtype] = [length(), length(), length(), turn < 16 ? "float32" : "float64"];
        expectProduct(layouts[turn & 3](rows, depth, dtype), layouts[(turn >> 2) & 3](depth, columns, dtype));
      }
    });

    it.each(ALL_DTYPES)("keeps %s, and wraps if it is an integer", (dtype) => {
      const [a, b] = [randomArray([35, 37], dtype), randomArray([37, 20], dtype)];
      expect(a.matmul(b).dtype).toBe(dtype);
      if (isInexact(dtype)) expectProduct(a, b);
      else {
        const wanted = cl.gatherSync(byDefinition(a, b).astype(dtype));
        expect(cl.gatherSync(a.matmul(b))).toEqual(wanted);
        expect(cl.gatherSync(a.matmul(b.get(":", 0))).data).toEqual(wanted.data.filter((_, i) => i % 20 === 0));
      }
    });

    it.each([
      [
        [1, 300],
        [300, 70],
      ],
      [
        [70, 300],
        [300, 1],
      ],
      [
        [3, 70],
        [70, 300],
      ],
      [
        [300, 70],
        [70, 2],
      ],
      [
        [7, 50_000],
        [50_000, 9],
      ],
      [
        [2, 20, 30_000],
        [2, 30_000, 16],
      ],
      [
        [500, 3, 3],
        [500, 3, 3],
      ],
      [
        [40, 17, 18],
        [40, 18, 19],
      ],
    ])("multiplies %j by %j", (left, right) =>
      expectProduct(randomArray(left, "float32"), randomArray(right, "float32")),
    );

    it("broadcasts stacks", () => {
      for (const [left, right] of [
        [
          [3, 1, 20, 30],
          [2, 30, 21],
        ],
        [
          [20, 30],
          [3, 30, 21],
        ],
        [
          [2, 3, 9, 30],
          [30, 21],
        ],
        [
          [2, 130, 9],
          [9, 21],
        ],
      ]) {
        const [a, b] = [whole(left), whole(right)];
        expect(a.matmul(b).toArray()).toEqual(byDefinition(a, b).toArray());
      }
    });

    it("is one kernel with the work on both sides of it, and stores only the result", () => {
      const [x, w, bias] = [[128, 64], [80, 64], [80]].map((shape) => whole(shape));
      const layer = (multiply) => multiply(x.mul(2), w.transpose().astype("float64")).add(bias).maximum(0);
      const result = layer(cl.matmul);
      expect(counted(() => cl.submit(result).waitSync()).launches).toBe(1);
      expect(result.toArray()).toEqual(layer(byDefinition).toArray());
    });

    it("compiles a bounded number of kernels for many shapes", () => {
      const multiplyAll = (sides) => () => {
        for (const n of sides) cl.submit(whole([n, n + 4]).matmul(whole([n + 4, n + 8]))).waitSync();
      };
      multiplyAll([41, 42, 43, 44])();
      expect(counted(multiplyAll(range(12).map((n) => 45 + n))).compiles).toBe(0);
    });
  });
});

onDevices([embedded], () => {
  it("has NumPy's shapes for vectors, stacks and empty axes", () => {
    const shapeOf = (product, ...shapes) => product(...shapes.map((shape) => cl.ones(shape))).shape;
    expect(shapeOf(cl.matmul, [3], [3])).toEqual([]);
    expect(shapeOf(cl.matmul, [3], [2, 3, 4])).toEqual([2, 4]);
    expect(shapeOf(cl.matmul, [2, 4, 3], [3])).toEqual([2, 4]);
    expect(shapeOf(cl.matmul, [0, 3], [3, 4])).toEqual([0, 4]);
    expect(shapeOf(cl.dot, [], [3, 4])).toEqual([3, 4]);
    expect(shapeOf(cl.outer, [2, 2], [3])).toEqual([4, 3]);
    expect(
      cl
        .ones([2, 0])
        .matmul(cl.ones([0, 1]))
        .toArray(),
    ).toEqual([[0], [0]]);
    expect(cl.ones(2, { dtype: "int8" }).dot(cl.ones(2, { dtype: "uint8" })).dtype).toBe("int16");
    const [a, b] = [whole([2, 3, 4]), whole([5, 4, 6])];
    expect(a.dot(b).toArray()).toEqual(cl.einsum("abk,ckd->abcd", a, b).toArray());
  });

  it.each([
    [[300, 17], "float64"],
    [[2, 9000, 45], "float32"],
    [[260, 301], "float32"],
    [[300, 20], "int16"],
  ])("multiplies %j of %s by its own transpose as by any other matrix", (shape, dtype) => {
    const a = randomArray(shape, dtype);
    const other = cl.array(cl.gatherSync(a));
    expect(a.matrixTranspose().matmul(a).toArray()).toEqual(other.matrixTranspose().matmul(a).toArray());
  });

  it("differentiates such a product", () => {
    const [a, t] = [randomArray([300, 17]), randomArray([17, 17])];
    const gradient = cl.grad((x) => x.transpose().matmul(x).mul(t).sum())(a);
    expect(productError(gradient, a, t.add(t.transpose()))).toBeLessThan(TOLERANCE);
  });

  it("gives the same bits with any number of threads", () => {
    const script = `const a = cl.arange(24 * 90000, { dtype: "float32" }).sin().reshape([24, -1]);
      console.log(cl.gatherSync(a.matmul(a.transpose())).data.join());`;
    const [one, three] = ["1", "3"].map(
      (threads) => runScript(script, { CLARRAY_DEVICE: "embedded", CLARRAY_THREADS: threads }).stdout,
    );
    expect(one.split(",")).toHaveLength(24 * 24);
    expect(three).toBe(one);
  });

  describe("einsum", () => {
    const LENGTHS = { a: 2, b: 3, i: 4, j: 5, k: 6, l: 3, I: 2 };
    const positionOf = (term, values) => [...term].reduce((at, label) => at * LENGTHS[label] + values[label], 0);
    const shapeOf = (term) => [...term].map((label) => LENGTHS[label]);

    it.each([
      ["ij,jk->ik"],
      ["ij,jk", "ik"],
      ["ji", "ij"],
      ["iI", "Ii"],
      ["ii", ""],
      ["ii->i"],
      ["iji->j"],
      ["i,j->ji"],
      ["ij,ij->"],
      ["bij,bjk->ik"],
      ["bij,bkj->kbi"],
      ["ij,kl->l"],
      [",i->i"],
      ["ij,jk,kl->li"],
      ["ai,bi,ji,ab->j"],
      ["abij,bajk->aik"],
    ])("sums %s as plain loops do", (spec, implied = spec.split("->")[1]) => {
      const terms = spec.split("->")[0].split(",");
      const arrays = terms.map((term) => whole(shapeOf(term)));
      const data = cl.gatherSync(arrays).map((host) => host.data);
      const wanted = new Int32Array(sizeOf(shapeOf(implied)));
      const visit = ([label, ...rest], values) => {
        if (label) for (const value of range(LENGTHS[label])) visit(rest, { ...values, [label]: value });
        else
          wanted[positionOf(implied, values)] += terms.reduce(
            (product, term, k) => product * data[k][positionOf(term, values)],
            1,
          );
      };
      visit([...new Set(terms.join(""))], {});
      expect(cl.gatherSync(cl.einsum(spec, ...arrays))).toEqual({
        data: wanted,
        shape: shapeOf(implied),
        dtype: "int32",
      });
    });

    it("broadcasts under an ellipsis and along axes of length 1", () => {
      const [a, b] = [whole([2, 1, 3, 4]), whole([5, 4, 2])];
      expect(cl.einsum("...ij, ...jk", a, b).toArray()).toEqual(a.matmul(b).toArray());
      expect(cl.einsum("i...->...i", b).shape).toEqual([4, 2, 5]);
      expect(cl.einsum("i,i", cl.array([2]), cl.array([1, 2, 3])).item()).toBe(12);
    });

    it("contracts a chain without its large products", () => {
      const [a, v] = [cl.ones([100_000, 2]), cl.ones(100_000)];
      expect(cl.einsum("ia,ja,j->i", a, a, v).get(0).item()).toBe(200_000);
    });

    it.each([
      ["ij,jk", /"j" has both the lengths 3 and 2/],
      ["ij", /subscripts for 1 arrays/],
      ["ijk,ij", /doesn't name the 2 axes/],
      ["ii,ij", /"i" has both/],
      ["ij,ij->k", /"k" is in no input/],
      ["ij,ij->ii", /"i" twice/],
      ["...,...->", /needs a "..."/],
      ["i1,ij", /must be letters/],
    ])("refuses %s", (spec, message) =>
      expect(() => cl.einsum(spec, cl.ones([2, 3]), cl.ones([2, 3]))).toThrow(message),
    );
  });

  describe("convolve", () => {
    it.each([
      [1, 1],
      [9, 1],
      [9, 2],
      [9, 4],
      [3, 10],
      [6, 6],
      [5000, 5],
      [700, 300],
    ])("of %i and %i elements", (n, m) => {
      const [a, v] = [whole([n]), randomArray([m], "int32", 1)];
      const full = Array(n + m - 1).fill(0);
      const taps = v.toArray();
      for (const [i, x] of a.toArray().entries()) for (const [j, y] of taps.entries()) full[i + j] += x * y;
      const [short, long] = [Math.min(n, m), Math.max(n, m)];
      expect(a.convolve(v).toArray()).toEqual(full);
      expect(a.convolve(v, { mode: "same" }).toArray()).toEqual(full.slice((short - 1) >> 1).slice(0, long));
      expect(a.convolve(v, { mode: "valid" }).toArray()).toEqual(full.slice(short - 1, long));
    });

    it("lets an infinite tap reach only what it overlaps", () => {
      expect(
        cl
          .array([1, 2])
          .convolve(cl.array([Infinity, 1]))
          .toArray(),
      ).toEqual([Infinity, Infinity, 2]);
    });
  });

  it("refuses shapes that don't fit, at the call", () => {
    expect(() => cl.ones([2, 3]).matmul(cl.ones([2, 3]))).toThrow(/matmul: shapes \[2, 3\] and \[2, 3\] don't fit/);
    expect(() => cl.ones([2, 1, 1]).matmul(cl.ones([3, 1, 1]))).toThrow(cl.ShapeError);
    expect(() => cl.ones([]).matmul(cl.ones(1))).toThrow(/Use mul/);
    expect(() => cl.einsum(",".repeat(64), ...Array(65).fill(cl.ones([])))).toThrow(/limit of 64/);
    expect(() => cl.ones(2).dot([1, 2])).toThrow(/dot: expected an NDArray/);
    expect(() => cl.ones([2, 2]).convolve(cl.ones(2))).toThrow(/convolve: expected a vector/);
    expect(() => cl.ones(2).convolve(cl.ones(2), { mode: "all" })).toThrow(/full, same, valid/);
  });
});
