// Making sparse matrices, and their operations, against those of dense arrays.
// @module-tag exhaustive
import { expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { seeded } from "../support/common.js";
import { bothSchedules, embedded, onDevices } from "../support/devices.js";
import { wholeNumbers } from "../support/routines.js";
import { poisson, withRows } from "../support/sparse.js";
import { withEmulatedSubgroups } from "../support/subgroups.js";

const { sparse } = cl;
const dense = (shape, dtype = "float64") => cl.array(wholeNumbers(shape, dtype, 9));

function expectSame(got, want) {
  const own = got instanceof sparse.SparseMatrix ? got.toDense() : got;
  expect(own.dtype).toBe(want.dtype);
  cl.testing.assertClose(own, want, { rtol: 0, atol: 0 });
}

onDevices([embedded, withEmulatedSubgroups(embedded)], () => {
  it("adds up entries at one place, and sorts them", () => {
    const a = sparse.coo({ rows: [2, 0, 2, 0], columns: [1, 3, 1, 0], data: [1, 2, 3, 4], shape: [4, 4] });
    expect(cl.tree.map((each) => each.toArray(), a)).toEqual({
      data: [4, 2, 4],
      indices: [0, 3, 1],
      indptr: [0, 2, 2, 3, 3],
    });
    expect(`${a}`).toBe("SparseMatrix(shape=[4, 4], nnz=3, dtype=float64)");
  });
});

onDevices(bothSchedules, () => {
  it.for([5, 700])("adds and multiplies sorted rows of %i columns", (width) => {
    const pattern = (step, dtype) =>
      dense([4, width], dtype).mul(
        cl
          .arange(4 * width)
          .reshape([4, width])
          .mod(step)
          .ne(0)
          .triu({ k: 2 }),
      );
    const [x, y] = [pattern(2, "float32"), pattern(3, "int8")];
    const [a, b] = [x, y].map((each) => sparse.fromDense(each));
    expectSame(a.add(b), x.add(y));
    expectSame(b.mul(a), x.mul(y));
    expect([a.add(b).nnz, a.mul(b).nnz]).toEqual([x.logicalOr(y), x.logicalAnd(y)].map((each) => each.sum().item()));
    expect(sparse.eye(3).mul(sparse.eye(3, { k: 1 })).nnz).toBe(0);
    const gradient = cl.grad((data) => a.withData(data).add(b).mul(b).sum())(a.data);
    expectSame(gradient, y.get(x.ne(0)).astype("float32"));
  });
});

onDevices([embedded], () => {
  it.for([
    [[3, 0, 7, 1], 5],
    [[0, 0], 3],
    [[], 2],
    [[0], 0],
    [[2], 1],
    [[70, 3], 90],
  ])("agrees with dense arrays for rows of %j and %i columns", ([lengths, width]) => {
    const a = withRows(lengths, width).matrix;
    const b = withRows(lengths.toReversed(), width, "int32").matrix;
    const [x, y] = [a.toDense(), b.toDense()];
    expectSame(sparse.fromDense(x), x);
    expectSame(sparse.coo(a.toCoo()), x);
    expectSame(sparse.csr(JSON.parse(JSON.stringify(a))), x);
    expectSame(a.T, x.T);
    expectSame(a.add(b), x.add(y));
    expectSame(a.sub(b), x.sub(y));
    expectSame(a.sub(y), x.sub(y));
    expectSame(a.mul(b), x.mul(y));
    expectSame(b.mul(3), y.mul(3));
    expectSame(a.matmul(b.T), x.matmul(y.T));
    expectSame(sparse.kron(a, y.T), cl.kron(x, y.T));
    for (const shape of [[width], [lengths.length, 1], a.shape]) expectSame(a.mul(dense(shape)), x.mul(dense(shape)));
    for (const shape of [[width], [width, 0], [2, width, 3]])
      expectSame(a.matmul(dense(shape)), x.matmul(dense(shape)));
    for (const axis of [undefined, 0, -1]) expectSame(b.sum({ axis }), y.sum({ axis }));
    for (const k of [0, 2, -1, 9, -9]) expectSame(a.diagonal({ k }), x.diagonal({ offset: k }));
  });

  it("multiplies bools as reachability", () => {
    const step = sparse.eye(3, { k: 1, dtype: "bool" });
    expect(step.matmul(cl.array([false, false, true])).toArray()).toEqual([false, true, false]);
    expect(step.matmul(step).add(step).sum().item()).toBe(3);
  });

  it("stores halves as float32", () => {
    const x = cl.full([2], 60000, { dtype: "float16" });
    const a = sparse.diags(x);
    expect([a.dtype, a.matmul(x).toArray()]).toEqual(["float32", [36e8, 36e8]]);
    expect(sparse.cg(a, x).x.dtype).toBe("float32");
  });

  it("sorts many entries by keys of any width", () => {
    for (const width of [1, 200, 2 ** 24, 2 ** 40, 2 ** 53 - 1]) {
      const next = seeded(1);
      const places = Array.from({ length: 700 }, () => [next(3000), Math.floor((next(1000) / 1000) * width)]);
      const a = sparse.coo({
        rows: places.map(([row]) => row),
        columns: places.map(([, column]) => column),
        data: 1,
        shape: [3000, width],
      });
      const { rows, columns } = a.toCoo();
      const wanted = new Set(places.sort((p, q) => p[0] - q[0] || p[1] - q[1]).map(String));
      expect(cl.stack([rows, columns], { axis: 1 }).toArray().map(String)).toEqual([...wanted]);
    }
  });

  it("makes diagonals as SciPy does", () => {
    expect(
      sparse
        .diags([[1, 2], 7, [3, 4, 5]], { offsets: [1, -2, 0] })
        .toDense()
        .toArray(),
    ).toEqual([
      [3, 1, 0],
      [0, 4, 2],
      [7, 0, 5],
    ]);
    expectSame(sparse.diags([1, 2], { offsets: -1 }), cl.diag(cl.array([1, 2]), { k: -1 }));
    const e = cl.ones([9], { dtype: "float32" });
    const wide = cl.eye([2, 4], { k: 2, dtype: "float32" }).sub(cl.eye([2, 4], { k: -1, dtype: "float32" }));
    expectSame(sparse.diags([e, -1], { offsets: [2, -1], shape: [2, 4] }), wide);
    for (const k of [0, 1, -3, 8]) expectSame(sparse.eye([4, 2], { k }), cl.eye([4, 2], { k }));
    expect(poisson(10).nnz).toBe(460);
  });

  it("has more elements than 32 bits can count", () => {
    const side = 2 ** 17;
    const a = sparse.coo({ rows: [side - 1, 0], columns: [2 ** 33, 5], data: 2, shape: [side, 2 ** 34] });
    expect(a.add(a).indices.toArray()).toEqual([5, 2 ** 33]);
    const last = sparse.coo({ rows: [0], columns: [side - 1], data: 1 });
    expect(sparse.kron(last, last).indices.toArray()).toEqual([side * side - 1]);
  });

  it("names what is wrong with its indices", () => {
    const good = { data: [1, 2], indices: [0, 1], indptr: [0, 1, 2], shape: [2, 2] };
    for (const [change, message] of [
      [{ indices: [0, 2] }, "csr: indices[1] is 2, which is out of range for 2 columns."],
      [{ indices: [-1, 0] }, "indices[0] is -1"],
      [{ indptr: [1, 1, 2] }, "indptr must go from 0 to 2"],
      [{ indptr: [0, 2, 1, 2], shape: [3, 2] }, "indptr must not fall, and does after indptr[1]."],
      [{ indptr: [0, 2] }, "indptr must be a vector of 3 elements"],
      [{ indices: cl.array([0, 1]) }, "expected integers"],
      [{ data: undefined }, "got no data"],
      [{ shape: [2] }, "[rows, columns]"],
    ])
      expect(() => sparse.csr({ ...good, ...change })).toThrow(message);
    expect(() => sparse.coo({ rows: [0, 3], columns: [0, 0], data: 1, shape: [3, 1] })).toThrow("rows[1] is 3");
    expect(() => sparse.csr(good).matmul(cl.ones([3]))).toThrow("matmul: shapes [2, 2] and [3] don't fit.");
    expect(() => cl.ones([2]).matmul(sparse.csr(good))).toThrow("type SparseMatrix. Use the sparse matrix's own");
    expect(() => sparse.csr(good).add(1)).toThrow("expected a sparse matrix or an NDArray, got 1.");
    expect(() => sparse.diags([[1], [1, 2]], { offsets: [0, 1], shape: [4, 4] })).toThrow("needs 3 elements");
  });

  it("follows changes to its arrays, and checks those to its indices", () => {
    const a = sparse.eye(2, { k: 1 });
    const earlier = a.T;
    a.data.set([0], 5);
    expect([earlier, a.T].map((each) => each.sum().item())).toEqual([1, 5]);
    a.indices.set([0], 2);
    expect(() => a.matmul(cl.ones([2]))).toThrow("indices[0] is 2");
    const b = sparse.eye(2);
    cl.kernel((t, indices) => {
      indices[t.x] = 9;
    }).run(1, b.indices);
    expect(() => b.matmul(cl.ones([2]))).toThrow("indices[0] is 9");
  });

  it("outlives a scope that returns it, and the matrices that it came from", () => {
    const a = cl.scope(() => poisson(3).T);
    cl.scope(() => a.T);
    const b = a.T;
    a.dispose();
    expect(b.sum().item()).toBe(12);
    expect(() => a.toDense()).toThrow("disposed");
  });

  it("works inside a traced loop", () => {
    const a = poisson(3);
    const step = (matrix) => (x, scale) => [matrix.mul(scale).T.matmul(x)];
    const [got, want] = [a, a.toDense()].map((each) => cl.scan(step(each), cl.ones([9]), cl.ones([90]).mul(0.2)).carry);
    cl.testing.assertClose(got, want, { rtol: 1e-9 });
  });
});
