// How the transforms nest, what they refuse, and what they keep.
import { describe, expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, stored } from "../support/common.js";
import { expectClose } from "../support/derivatives.js";
import { bothTiers, embedded, onDevices } from "../support/devices.js";

const vector = () => cl.array([1, 2, 3]);
const slope = (fn, x = vector()) =>
  cl
    .grad((own) => fn(own).sum())(x)
    .toArray();
const doubling = cl.customVjp(
  (x) => ({ value: x.sin(), saved: { x, k: 2 } }),
  ({ x, k }, g) => [g.mul(x).mul(k)],
);

onDevices(bothTiers, () => {
  test("a gradient is a tree like its argument, with its dtypes", () => {
    const params = { w: cl.ones([2], { dtype: "float32" }), rest: [cl.array(2), vector()] };
    const loss = ({ w, rest }, k) => [w.mul(rest[0]).sum().mul(k), { k }];
    const { value, grad, aux } = cl.valueAndGrad(loss, { hasAux: true })(params, 3);
    expect([value.item(), aux, grad.w.dtype]).toEqual([12, { k: 3 }, "float32"]);
    expect(cl.tree.map((a) => a.toArray(), grad)).toEqual({ w: [6, 6], rest: [6, [0, 0, 0]] });
  });

  test("a long loop runs in part while it is differentiated", () => {
    const decay = (x) => Array.from({ length: 1000 }).reduce((u) => u.mul(0.999).add(u.roll(1).mul(0.001)), x);
    expectClose(cl.array(slope(decay)), cl.ones([3]), 1e-12);
  });

  test("a long scan is a few launches each way", () => {
    const last = (a) => cl.scan((h) => [h.mul(a)], cl.ones([]), null, { length: 5000 }).carry;
    expect(counted(() => expect(cl.grad(last)(cl.ones([])).item()).toBe(5000)).launches).toBeLessThan(20);
  });
});

onDevices([embedded], () => {
  describe("nesting", () => {
    test("levels don't mix up their tangents", () => {
      const x = cl.array(1);
      expect(
        cl
          .grad((a) => a.mul(cl.grad((b) => a.add(b))(a)))(x)
          .item(),
      ).toBe(1);
      expect(
        cl
          .grad((a) => a.mul(x))(x)
          .item(),
      ).toBe(1);
      expect(
        cl
          .grad(cl.grad(cl.grad((a) => a.pow(5))))(cl.array(2))
          .item(),
      ).toBe(240);
    });

    test("jacobian and hessian", () => {
      expect(
        cl
          .jacobian(({ a }) => ({ b: a.get(":2").square() }))({ a: vector() })
          .b.a.toArray(),
      ).toEqual([
        [2, 0, 0],
        [0, 4, 0],
      ]);
      const product = (a) => cl.scan((h, x) => [h.mul(x)], cl.ones([]), a).carry;
      expect(cl.hessian(product)(vector()).toArray()).toEqual([
        [0, 3, 2],
        [3, 0, 1],
        [2, 1, 0],
      ]);
    });

    test("grad of vmap, and transforms inside a scan", () => {
      expect(slope((w) => cl.vmap((row) => row.mul(w).sum())(cl.eye(3).mul(2)))).toEqual([2, 2, 2]);
      const step = (x) => [
        x.sub(
          cl
            .vmap(cl.grad((a) => a.square()))(x)
            .mul(0.25),
        ),
      ];
      expect(cl.scan(step, vector(), null, { length: 2 }).carry.toArray()).toEqual([0.25, 0.5, 0.75]);
      expect(slope((x) => cl.scan(step, x, null, { length: 2 }).carry)).toEqual([0.25, 0.25, 0.25]);
    });

    test("vmap takes axes for trees, and nests", () => {
      const table = cl.vmap(
        cl.vmap((a, b) => a.mul(b), { inAxes: [null, 0] }),
        { inAxes: [0, null], outAxes: 1 },
      );
      expect(table(vector(), cl.array([1, 10])).toArray()).toEqual([
        [1, 2, 3],
        [10, 20, 30],
      ]);
      const mapped = cl.vmap(({ a, k }) => [a.sum().mul(k), vector()], {
        inAxes: [{ a: -1, k: null }],
        outAxes: [0, null],
      });
      expect(mapped({ a: cl.ones([3, 2]), k: 2 }).map((a) => a.toArray())).toEqual([
        [6, 6],
        [1, 2, 3],
      ]);
      expect(cl.vmap((row) => row.sum().add(1))(cl.zeros([0, 2])).shape).toEqual([0]);
      expect(
        cl
          .vmap((row) => row.sum().add(1))(cl.zeros([2, 0]))
          .toArray(),
      ).toEqual([1, 1]);
    });

    test("whileLoop in forward mode, and for rows that end at different steps", () => {
      const grow = (x) =>
        cl.whileLoop(
          (y) => y.lt(10),
          (y) => y.mul(2),
          x,
        );
      expect(cl.vmap(grow)(vector()).toArray()).toEqual([16, 16, 12]);
      expect(cl.jvp(cl.vmap(grow), [vector()], [cl.ones([3])]).tangent.toArray()).toEqual([16, 8, 4]);
    });

    test("a pullback can be called again", () => {
      const { pullback } = cl.vjp((a, b) => a.mul(b), vector(), cl.array(2));
      for (const k of [1, 2])
        expect(pullback(cl.full([3], k)).map((a) => a.toArray())).toEqual([Array(3).fill(2 * k), 6 * k]);
    });

    test("customVjp holds inside vmap, scan and checkpoint", () => {
      const inScan = (x) => cl.scan((_, each) => [null, doubling(each)], null, x).ys;
      for (const fn of [doubling, cl.vmap(doubling), inScan, cl.checkpoint(doubling)])
        expect(slope(fn)).toEqual([2, 4, 6]);
      expect(slope(cl.grad((x) => doubling(x).sum()))).toEqual([2, 2, 2]);
    });

    test("stopGradient holds there too", () => {
      const half = (x) => x.mul(cl.stopGradient(x));
      const inScan = (x) => cl.scan((_, each) => [null, half(each)], null, x).ys;
      for (const fn of [half, cl.vmap(half), inScan, cl.checkpoint(half)]) expect(slope(fn)).toEqual([1, 2, 3]);
    });
  });

  test("ties, kinks and complex numbers", () => {
    const x = cl.array([0, 2, 2]);
    expect([(a) => a.abs(), (a) => a.max(), (a) => a.maximum(0), cl.nn.relu].map((fn) => slope(fn, x))).toEqual([
      [1, 1, 1],
      [0, 0.5, 0.5],
      [0.5, 1, 1],
      [0, 1, 1],
    ]);
    expect(
      cl
        .grad((z) => z.sumsq())(cl.complex(cl.array(3), 4))
        .item(),
    ).toEqual({ re: 6, im: 8 });
  });

  const { i1, j1, logsumexp } = cl.special;
  const curvature = Math.PI ** 2 / 3;
  test.for([
    ["logaddexp", (x) => x.logaddexp(0), [0.5, 0.25, 0]],
    ["sinc", (x) => x.sinc(), [0, -curvature, 0]],
    ["i1", i1, [0.5, 0, 0.375]],
    ["j1", j1, [0.5, 0, -0.375]],
    ["interp", (x) => cl.interp(x, [-1, 0, 1], [-2, 0, 2]), [2, 0, 0]],
    [
      "logsumexp's weights",
      (x) => logsumexp(cl.array([1, 0]), { b: cl.stack([x, cl.array(1)]) }),
      [Math.E, -(Math.E ** 2)],
    ],
  ])("the derivatives of %s are smooth where its formula has a special case", ([, fn, wanted]) => {
    let derivative = fn;
    for (const want of wanted) {
      derivative = cl.grad(derivative);
      for (const at of [0, 1e-9]) expect(derivative(cl.array(at)).item()).toBeCloseTo(want, 6);
    }
  });

  test("multivariateNormal has a derivative where the covariance has equal eigenvalues", () => {
    const draw = (cov) => cl.random.generator(1).multivariateNormal(cl.zeros([2]), cov);
    const { value, tangent } = cl.jvp(draw, [cl.eye(2)], [cl.ones([2, 2])]);
    expectClose(tangent, value.sum().div(2).broadcastTo([2]), 1e-14);
  });

  test("masks, branches and printing work", () => {
    const fn = (x) =>
      x.sum().gt(0).item() && String(x) && cl.stopGradient(x).get(0).item() ? x.get(x.gt(1)).square() : x;
    for (const each of [fn, cl.checkpoint(fn)]) expect(slope(each)).toEqual([0, 4, 6]);
  });

  test("vmap draws what a loop would, and checkpoint the same again", () => {
    const [first, second] = [1, 1].map((seed) => cl.random.generator(seed));
    const rows = cl.vmap((x) => x.mul(first.normal([2])))(cl.ones([3]));
    expect([...rows.toArray(), first.normal([2]).toArray()]).toEqual(
      [0, 1, 2, 3].map(() => second.normal([2]).toArray()),
    );
    let scale = 1;
    const noisy = cl.checkpoint((x) => x.mul(first.normal([3])).mul(scale++));
    expect(slope(noisy)).toEqual(second.normal([3]).toArray());
  });

  test("draws inside and after a checkpoint in a scan", () => {
    const through = (wrap) => {
      const random = cl.random.generator(1);
      const noisy = (h) => h.mul(random.normal([3]));
      return slope((x) => cl.scan((h) => [noisy(wrap(noisy)(h))], x, null, { length: 3 }).carry);
    };
    expect(through(cl.checkpoint)).toEqual(through((fn) => fn));
  });

  test("a gradient carries the errors of its forward pass", () => {
    expect(() => slope((x) => x.add(vector().take(cl.array([7], { dtype: "int32" }))))).toThrow(cl.IndexError);
    expect(() => slope((x) => x.take(cl.array([7], { dtype: "int32" })))).toThrow(cl.IndexError);
    expect(() => slope((x) => cl.linalg.solve(cl.zeros([3, 3]), x))).toThrow(cl.LinAlgError);
  });

  describe("nothing is wrong in silence", () => {
    const twice = cl.kernel((t, x, out) => {
      out[t.x] = 2 * x[t.x];
    });
    const byKernel = (x) => {
      const out = cl.zeros([3]);
      twice.run(3, x, out);
      return out;
    };
    const outside = vector();
    const change = (x) => {
      outside.set([0], 1);
      return x;
    };
    const leak = (x) => {
      let inner = x;
      cl.checkpoint(() => {
        inner = x.square();
        return inner.sin();
      })();
      return x.mul(inner);
    };

    test.for([
      ["reading", (x) => x.div(x.sum().item()), "stopGradient"],
      ["reading inside checkpoint", cl.checkpoint((x) => x.div(x.sum().item())), "stopGradient"],
      ["a kernel", byKernel, "customVjp"],
      [
        "whileLoop",
        (x) =>
          cl.whileLoop(
            (y) => y.sum().lt(9),
            (y) => y.mul(2),
            x,
          ),
        "cl.scan",
      ],
      ["a table of map", (x) => cl.map({ fn: (k) => x[k], uses: () => [x] }, cl.array([0])), "get or take"],
      ["the full u", (x) => cl.linalg.svd(x.reshape([3, 1])).u, "fullMatrices"],
      [
        "what a customVjp captures",
        (x) =>
          cl.customVjp(
            (y) => ({ value: y.mul(x) }),
            (_, g) => [g],
          )(x),
        "as an argument",
      ],
      [
        "a backward function without a list",
        cl.customVjp(
          (y) => ({ value: y }),
          (_, g) => g,
        ),
        "list of 1",
      ],
      [
        "the same, if it is all that is differentiated",
        (x) =>
          cl.customVjp(
            () => ({ value: x.sin() }),
            () => [],
          )(),
        "as an argument",
      ],
      ["an array that leaves checkpoint", leak, "checkpoint"],
      ["a read under vmap", cl.vmap((x) => x.mul(x.gt(0).item())), "no values"],
      ["a mask under vmap", (x) => cl.vmap((row) => row.get(row.gt(0)))(x.get(null)), "no values"],
      ["set from outside under vmap", cl.vmap(change), "from outside"],
      ["set from outside under checkpoint", cl.checkpoint(change), "from outside"],
    ])("%s", ([, fn, advice]) => {
      expect(() => slope(fn)).toThrow(advice);
      expect(slope((x) => x.square())).toEqual([2, 4, 6]);
    });

    test("a kernel with a customVjp has a gradient, and no jvp", () => {
      const fn = cl.customVjp(
        (x) => ({ value: byKernel(x) }),
        (_, g) => [byKernel(g)],
      );
      expect(slope(fn)).toEqual([2, 2, 2]);
      expect(() => cl.jvp(fn, [vector()], [vector()])).toThrow("cl.vjp");
    });

    test("wrong arguments", () => {
      expect(() => cl.grad((x) => x)(vector())).toThrow("sum()");
      expect(() => cl.grad((x) => x.sum())(cl.array([1], { dtype: "int32" }))).toThrow(cl.DTypeError);
      expect(() => cl.grad((x) => x.sum(), { argnums: 1 })(vector())).toThrow(RangeError);
      expect(() => cl.jvp((x) => x, [vector()], [cl.ones([2])])).toThrow(cl.ShapeError);
      expect(() => cl.vmap((a, b) => a.add(b))(vector(), cl.ones([2]))).toThrow("3 and 2");
    });
  });

  describe("costs", () => {
    const large = () => stored(cl.random.generator(1).normal([2 ** 20]));

    test("the backward pass fuses with the forward one", () => {
      const x = large();
      const gradient = cl.grad((a) => a.sin().mul(a).tanh().sum());
      expect(counted(() => cl.submit(gradient(x))).launches).toBe(1);
    });

    test("a gradient keeps nothing once it is computed", () => {
      const x = large();
      const before = cl.stats().bytesInUse;
      for (let k = 0; k < 3; k++)
        cl.scope(() => void cl.submit(cl.grad((a) => a.cumsum().sin().cumsum().square().sum())(x)).waitSync());
      expect(cl.stats().bytesInUse - before).toBeLessThan(2 ** 20);
    });

    test("checkpoint keeps only its inputs", () => {
      const x = large();
      const block = (a) => stored(stored(a.cumsum()).sin().cumsum()).sin();
      const keptBy = (fn) => {
        const before = cl.stats().bytesInUse;
        const pullback = cl.scope(() => {
          const { value, pullback } = cl.vjp(fn, x);
          cl.submit(value).waitSync();
          return pullback;
        });
        const kept = cl.stats().bytesInUse - before;
        expect(pullback(x)[0].shape).toEqual(x.shape);
        return kept;
      };
      expect(keptBy(cl.checkpoint(block))).toBeLessThan(2 ** 20);
      expect(keptBy(block)).toBeGreaterThan(2 ** 23);
    });
  });
});

test("pinv has a gradient where singular values repeat", () => {
  const slopes = cl.grad((a) => cl.linalg.pinv(a).sum())(cl.eye(3, { device: "embedded" }));
  for (const slope of slopes.flatten().toArray()) expect(slope).toBeCloseTo(-1, 12);
});
