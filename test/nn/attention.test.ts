// Attention against its formula, and the memory that it takes.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { EXHAUSTIVE, runScript } from "../support/common.js";
import { bothSchedules, embedded, onDevices } from "../support/devices.js";
import { checkAttention, normals, withGradients } from "../support/layers.js";

const { attention } = cl.nn;

/** Every seventh row is all hidden. */
const someHidden = (shape) =>
  normals([shape])[0]
    .gt(-0.5)
    .logicalAnd(cl.arange(shape.at(-2)).mod(7).ne(0).reshape([-1, 1]));

onDevices(bothSchedules.slice(1), () => {
  test("causal, with a mask, odd lengths and shared keys", () => {
    const inputs = normals([
      [2, 3, 131, 9],
      [2, 1, 150, 9],
      [150, 11],
    ]);
    checkAttention(withGradients(inputs, { causal: true, mask: someHidden([3, 131, 150]) }));
  });
});

onDevices([embedded], () => {
  test("small sizes, where the mask brings an axis", () => {
    const inputs = normals([
      [8, 3],
      [5, 3],
      [5, 2],
    ]);
    checkAttention(withGradients(inputs, { mask: someHidden([2, 8, 5]), causal: true, scale: 2 }));
  });

  test("no keys give zeros, and errors name the cause", () => {
    const [q, k] = [cl.ones([2, 3]), cl.ones([4, 3])];
    expect(attention(q, cl.ones([0, 3]), cl.ones([0, 1])).toArray()).toEqual([[0], [0]]);
    expect(() => attention(q, k, q)).toThrow(/k and v need the same length/);
    expect(() => attention(q, k.T, k)).toThrow(/same last axis/);
    expect(() => attention(q, k, k, { mask: cl.ones([4, 2]) })).toThrow(/doesn't fit 2 queries and 4 keys/);
    expect(() => attention(q, k, k, { mask: cl.ones([4], { dtype: "int32" }) })).toThrow(cl.DTypeError);
  });

  test("several blocks of matrices and of queries", EXHAUSTIVE, () => {
    checkAttention(
      withGradients(
        normals(
          [
            [5, 400, 8],
            [5, 300, 8],
            [5, 300, 12],
          ],
          "float32",
        ),
        {},
      ),
      1e-4,
    );
    checkAttention(
      withGradients(
        normals([
          [1100, 8],
          [700, 8],
          [700, 8],
        ]),
        { causal: true },
      ),
    );
  });

  test("huge scores, a huge mask and NaN", EXHAUSTIVE, () => {
    const [q, k, v] = normals(Array(3).fill([300, 8]), "float32");
    checkAttention(withGradients([q, k, v], { mask: cl.full([300], -1e30, { dtype: "float32" }) }), 1e-4);
    checkAttention((attend) => attend(q, k, v, { scale: 1e6 }), 1e-4);
    q.set([4, 0], NaN);
    expect(attention(q, k, v).isNaN().any({ axis: 1 }).nonzero()[0].toArray()).toEqual([4]);
  });

  test("forward mode, second order, a learned mask and vmap", EXHAUSTIVE, () => {
    const [q, k, v, bias] = normals([
      [2, 530, 8],
      [2, 270, 8],
      [2, 270, 8],
      [530, 270],
    ]);
    const [masks, argnums] = [someHidden([2, 530, 270]), [0, 1, 2]];
    checkAttention((attend) => {
      const loss = (q, k, v, mask) => attend(q, k, v, { causal: true, mask }).sin().sum();
      const gradient = (q, k, v) => cl.grad(loss, { argnums })(q, k, v, masks);
      const slope = (...args) => gradient(...args).reduce((total, each) => each.square().mean().add(total), 0);
      const overMasks = (mask) => cl.vmap((own) => cl.grad(loss)(own, k.get(0), v.get(0), mask))(q);
      return [
        cl.jvp((q, k, v) => attend(q, k, v), [q, k, v], [q.sin(), v, k]),
        cl.jvp(gradient, [q, k, v], [q.sin(), v, k]),
        cl.grad(slope, { argnums })(q, k, v),
        cl.grad(loss, { argnums: [0, 3] })(q, k, v, bias),
        cl.vmap(overMasks)(masks),
      ];
    });
  });

  test.for([
    ["the gradient", "cl.grad(loss)(q)"],
    ["forward mode", "cl.jvp(loss, [q], [q]).tangent"],
  ])("%s holds a small part of the scores", EXHAUSTIVE, ([, derivative]) => {
    const length = 8192;
    const { stdout, stderr } = runScript(
      `const q = cl.random.generator(1).normal([${length}, 8], { dtype: "float32" });
       const loss = (q) => cl.nn.attention(q, q.sin(), q.cos(), { causal: true }).square().sum();
       ${derivative}.sum().item();
       console.log(cl.stats().peakBytes);`,
      { CLARRAY_DEVICE: "embedded" },
    );
    expect(stderr).toBe("");
    expect(Number(stdout)).toBeLessThan((4 * length ** 2) / 8);
  });
});
