// The published types, as a user's compiler sees them.
import { expect, test } from "vitest";
import { ALL_DTYPES } from "../../src/core/dtype.js";
import * as cl from "../../src/index.js";
import { embedded, onDevices } from "../support/devices.js";
import { projectFolder, typeErrors } from "../support/project.js";

const file = projectFolder();

const PRELUDE = `
import * as cl from "clarray";
import { world } from "clarray/mpi";
type Same<A, B> = [A, B] extends [B, A] ? (0 extends 1 & A ? false : true) : false;
declare function is<Wanted>(): <T>(value: T, ...mismatch: Same<T, Wanted> extends true ? [] : [never]) => void;
${ALL_DTYPES.map((dtype) => `declare const ${dtype}: cl.NDArray<"${dtype}">;`).join("\n")}
`;

const errorsOf = (name, code) => typeErrors(file(`${name}.mts`, PRELUDE + code));

test("dtypes flow to the host, and everyday code compiles", () => {
  const code = `
    float32.tril({ k: int32 }).round({ decimals: int32 }).diff({ n: int64 }).std({ ddof: int32 });
    cl.histogram(float32, { bins: int32, range: [float32.min(), 1] });
    cl.fft.fftn(cl.array([1, 2], { shape: [int32, -1] }), { s: [int32, 4] });
    is<Float32Array<ArrayBufferLike>>()((await cl.gather(float32.add(float32))).data);
    is<BigInt64Array<ArrayBufferLike>>()(cl.gatherSync({ at: float32.argmax() }).at.data);
    is<Uint8Array<ArrayBufferLike>>()((await cl.gather([float32, float32.gt(0)]))[1].data);
    is<number>()(int64.item());
    is<number[][]>()(float32.toArray({ ndim: 2 }));
    is<cl.Nested<boolean>>()(cl.toArray(bool));
    is<bigint>()(int64.item({ bigint: true }));
    is<cl.Complex>()(cl.fft.fft(float32).get(0).item());
    is<cl.NDArray<"int16">>()(cl.array(new Int16Array(4)).reshape([2, 2]).transpose().get("1:"));
    is<cl.NDArray<"float32">>()(cl.map((x, k) => x * k, float32, 2));
    is<cl.NDArray<"float32">>()(await world().allreduce(float32));
    // @ts-expect-error: the check itself can fail
    is<cl.NDArray<"float64">>()(float32.add(1));
    // @ts-expect-error: a number is no tree
    cl.tree.leaves({ w: 1 });
    // @ts-expect-error: a misspelt option
    float32.sum({ keepdims: true });
    // @ts-expect-error: arrays of different dtypes are different types
    const wrong: cl.NDArray<"float64"> = float32;

    let x = cl.zeros([4], { dtype: "float32" });
    for (let step = 0; step < 3; step++) x = x.add(float32).mul(0.5).sub(x.mean()).matmul(x).tanh().clip(0, 1);

    let loose: cl.NDArray = float32;
    loose = loose.add(loose).div(2).exp().sum({ axis: 0 });
    const mixed: cl.NDArray[] = [float32, uint8, bool, complex64];
    cl.concat(mixed);

    const rim = <D extends cl.DType>(a: cl.NDArray<D>): cl.NDArray<D> => a.get("1:").pad(1).flip().max({ axis: 0 });
    const unit = <D extends cl.FloatDType>(a: cl.NDArray<D>) => a.sub(a.mean()).div(a.std().add(1e-6));
    const twice = <D extends cl.DType>(a: cl.NDArray<D>): cl.NDArray<D> => a.add(a).astype(a.dtype);
    is<cl.NDArray<"float32">>()(twice(unit(rim(float32))));
    const total = (a: cl.NDArray<"float64">, options: cl.ReduceOptions): cl.NDArray<"float64"> => a.sum(options);

    const fill = cl.kernel((t, out: Float32Array, value: number) => { out[t.x] = value; });
    await fill.run(4, float32, 1);
    // @ts-expect-error: a kernel's array has the parameter's dtype
    fill.run(4, float64, 1);
  `;
  expect(errorsOf("everyday", code)).toBe("");
});

onDevices([embedded], () => {
  test("toArray checks the ndim that its type relies on", () => {
    expect(cl.ones([1, 2]).toArray({ ndim: 2 })).toEqual([[1, 1]]);
    expect(() => cl.ones([1, 2]).toArray({ ndim: 1 })).toThrow("ndim is 1, but the array's shape is [1, 2]");
  });

  test("the dtype that the compiler infers is the one that comes out", () => {
    const arrays = ALL_DTYPES.map((dtype) => cl.ones([2, 2], { dtype }));
    const others = [...ALL_DTYPES, "1", "1n", "true", "{ re: 1, im: 1 }"];
    const { unary, binary } = cl.elementwiseNames;
    const ofOne = [
      ...unary,
      ..."sum prod mean min argmax any sumsq meansq var std cumsum cummax diff sort median".split(" "),
      ..."reciprocal sinc deg2rad bitwiseCount nanmean nanstd average cov trace trapezoid unwrap".split(" "),
    ];
    const expressions = ALL_DTYPES.flatMap((a) => [
      ...ofOne.flatMap((name) => [`${a}.${name}()`, `cl.${name}(${a})`]),
      ...[...binary, "logaddexp", "fmax", "lcm", "kron"].map((name) => `${a}.${name}(${a})`),
      ...others.flatMap((b) => [
        ...["add", "div", "pow", "hypot", "shl", "matmul", "complex"].map((name) => `${a}.${name}(${b})`),
        `cl.mul(${b}, ${a})`,
        `cl.where(bool, ${a}, ${b})`,
      ]),
      ...["fft.fft", "fft.irfft", "linalg.norm", "linalg.det", "fft.dct", "linalg.eigvalsh"].map(
        (name) => `cl.${name}(${a})`,
      ),
    ]);
    const checks = expressions.flatMap((expression) => {
      try {
        const { dtype } = new Function("cl", ...ALL_DTYPES, `return ${expression};`)(cl, ...arrays);
        return [`is<"${dtype}">()(${expression}.dtype);`];
      } catch (error) {
        if (error instanceof cl.DTypeError || /^\w+\.matmul\([1t{]/.test(expression)) return [];
        throw error;
      }
    });
    expect(checks.length).toBeGreaterThan(0.7 * expressions.length);
    const source = (PRELUDE + checks.join("\n")).split("\n");
    const errors = errorsOf("promotion", checks.join("\n"));
    expect(errors.replace(/^.+\((\d+),\d+\): .+/gm, (_, line) => source[line - 1])).toBe("");
  });
});

test("the types of the transforms follow trees", () => {
  const code = `
    type Params = { w: cl.NDArray<"float32">; rest: cl.NDArray<"float64">[] };
    declare const params: Params;
    const loss = (p: Params, x: cl.NDArray<"float64">, k: number) => p.w.mul(x).sum().mul(k);
    is<Params>()(cl.grad(loss)(params, float64, 2));
    is<[Params, cl.NDArray<"float64">]>()(cl.grad(loss, { argnums: [0, 1] })(params, float64, 2));
    const { value, grad, aux } = cl.valueAndGrad((p: Params) => [p.w.sum(), { size: 1 }], { hasAux: true })(params);
    is<[cl.NDArray<"float32">, Params, { size: number }]>()([value, grad, aux] as [typeof value, typeof grad, typeof aux]);
    is<cl.NDArray<"float32">>()(cl.jvp((p) => p.w.sin(), [params], [params]).tangent);
    is<[Params]>()(cl.vjp((p) => p.w.sin(), params).pullback(float32));
    is<{ y: Params }>()(cl.jacobian((p: Params) => ({ y: p.w }))(params));
    is<cl.NDArray<"float32">>()(cl.vmap(cl.checkpoint((p: Params) => cl.nn.relu(p.w)))(params));
    const optimizer = cl.optim.adam();
    is<Params>()(optimizer.update(params, grad, optimizer.init(params)).params);
    // @ts-expect-error: the function must give an array
    cl.grad((p: Params) => p.w.sum().item());
  `;
  expect(errorsOf("transforms", code)).toBe("");
});

test("a helper that is generic in a float dtype needs no conversions", () => {
  const bodies = [
    "a.sub(a.mean()).div(a.std().add(1e-6))",
    "cl.sub(1, cl.exp(cl.neg(a))).abs().square().floor().hypot(a).sum()",
    "cl.where(a.gt(0), a, a.mul(0.1)).clip(0, 1)",
    "cl.concat([a, a.cumsum()]).dot(a)",
    "cl.nn.attention(a, cl.nn.relu(a.matmul(a).add(a)), cl.nn.conv(a, a))",
    "cl.linalg.solve(a, a).div(cl.linalg.norm(a))",
    "cl.grad((x: cl.NDArray<D>) => x.sumsq().sqrt())(a)",
  ];
  const helper = (body, bound = "cl.FloatDType") => `<D extends ${bound}>(a: cl.NDArray<D>): cl.NDArray<D> => ${body}`;
  const code = `
    ${bodies.map((body) => `is<cl.NDArray<"float32">>()((${helper(body)})(float32));`).join("\n")}
    // @ts-expect-error: the mean of integers is none
    (${helper("a.mean()", "cl.DType")});
    // @ts-expect-error: float64 widens the others
    (${helper("a.add(float64)")});
  `;
  expect(errorsOf("generic", code)).toBe("");
});
