// The sweep's cases: every row of the op table, and views, reductions and scans over dtypes, layouts, axes and sizes.
// Then come whole functions, whose names start with "function".
// Each has its two operands' `dtype` and `shape`, `run(a, b, operands)`, and the same in `python`.
import * as cl from "clarray";
import { FUNCTIONS } from "./sweep-functions.js";

// biome-ignore format: a table
const NUMPY_NAMES = {
  neg: "negative", isNaN: "isnan", isInf: "isinf", isFinite: "isfinite", not: "invert", asin: "arcsin", acos: "arccos",
  atan: "arctan", asinh: "arcsinh", acosh: "arccosh", atanh: "arctanh", atan2: "arctan2", sub: "subtract", mul: "multiply",
  div: "divide", floorDiv: "floor_divide", rem: "fmod", pow: "power", eq: "equal", ne: "not_equal", lt: "less",
  le: "less_equal", gt: "greater", ge: "greater_equal", and: "bitwise_and", or: "bitwise_or", xor: "bitwise_xor",
  shl: "left_shift", shr: "right_shift",
};
// biome-ignore format: a table
const FORMULAS = {
  erf: "special.erf(a)", erfc: "special.erfc(a)", gamma: "special.gamma(a)", lgamma: "special.gammaln(a)",
  sind: "special.sindg(a)", cosd: "special.cosdg(a)", tand: "special.tandg(a)", cotd: "special.cotdg(a)",
  real: "a.real.copy()", imag: "a.imag.copy()",
};

// A view that nothing reads costs NumPy nothing, so each layout is measured by adding to it, into a row-major result.
const LAYOUTS = {
  contiguous: [(a) => a, "a"],
  transposed: [(a) => a.transpose(), "a.T"],
  strided: [(a) => a.get(":", "::2"), "a[:, ::2]"],
  reversed: [(a) => a.get(":", "::-1"), "a[:, ::-1]"],
  misaligned: [(a) => a.get("1:", "1:"), "a[1:, 1:]"],
};

const OTHERS = {
  "add a row": [(a, b) => a.add(b.get(0)), "a + b[0]"],
  "add a column": [(a, b) => a.add(b.get(":", 0, null)), "a + b[:, :1]"],
  "add a transpose": [(a, b) => a.add(b.transpose()), "a + b.T"],
  concat: [(a, b) => cl.concat([a, b], { axis: 1 }), "xp.concatenate([a, b], 1)"],
  interleave: [(a, b) => cl.stack([a, b], { axis: -1 }), "xp.stack([a, b], -1)"],
  pad: [(a) => a.pad(2, { mode: "reflect" }), "xp.pad(a, 2, 'reflect')"],
  roll: [(a) => a.roll(5, { axis: 1 }), "xp.roll(a, 5, 1)"],
  repeat: [(a) => a.repeat(2, { axis: 1 }), "xp.repeat(a, 2, 1)"],
  where: [(a, b) => cl.where(a.gt(b), a, b), "xp.where(a > b, a, b)"],
  astype: [(a) => a.astype("int16"), "a.astype('int16')"],
  "map add": [(a, b) => cl.map((x, y) => x + y, a, b), "a + b"],
  "map sqrt": [(a) => cl.map((x) => (x > 0.5 ? Math.sqrt(x) : 0), a), "xp.where(a > 0.5, xp.sqrt(a), 0)"],
  "map exp": [(a) => cl.map((x) => Math.exp(-x), a), "xp.exp(-a)"],
};

/** `elements` is about how many each operand has. */
export function* sweepCases(elements) {
  const side = Math.round(Math.sqrt(elements));
  const square = [side, side];
  for (const dtype of ["float32", "float64"]) {
    for (const [name, [run, python]] of Object.entries(FUNCTIONS))
      yield {
        name: `function ${name} ${dtype}`,
        dtype,
        shape: square,
        run: (_, __, operands) => run(operands),
        python,
      };
  }
  for (const dtype of ["float32", "float64", "int32", "uint8", "complex64"]) {
    const make = (name, run, python, shape = square) => ({
      name: `${name} ${dtype} [${shape}]`,
      dtype,
      shape,
      run,
      python,
    });
    for (const [arity, operands] of [
      ["unary", "a"],
      ["binary", "a, b"],
    ]) {
      for (const op of cl.elementwiseNames[arity]) {
        const run = arity === "unary" ? (a) => a[op]() : (a, b) => a[op](b);
        yield make(op, run, FORMULAS[op] ?? `xp.${NUMPY_NAMES[op] ?? op}(${operands})`);
      }
    }
    if (dtype === "complex64") continue;
    for (const [layout, [view, python]] of Object.entries(LAYOUTS)) {
      yield make(
        `add ${layout}`,
        (a) => view(a).add(1),
        `xp.add(${python}, 1, out=xp.empty(${python}.shape, a.dtype))`,
      );
      yield make(`sum ${layout}`, (a) => view(a).sum({ axis: 1 }), `${python}.sum(1)`);
    }
    for (const [name, [run, python]] of Object.entries(OTHERS)) yield make(name, run, python);
    const [narrow, short] = [
      [Math.ceil(elements / 3), 3],
      [10, Math.ceil(elements / 10)],
    ];
    for (const shape of elements < 1000 ? [square] : [square, narrow, short]) {
      for (const op of ["sum", "max", "argmax", "var", "cumsum"]) {
        for (const axis of shape === square ? [undefined, 0, 1] : [0, 1]) {
          yield make(`${op} axis ${axis ?? "all"}`, (a) => a[op]({ axis }), `a.${op}(${axis ?? ""})`, shape);
        }
      }
    }
  }
}
