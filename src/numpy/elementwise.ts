// The element-wise functions of the op table.
import { define } from "../array/define.js";
import type { BinaryFunction, UnaryFunction } from "../array/operand-types.js";
import { applyUnary, binaryFunction, type Operand } from "../array/operands.js";
import { BINARY_OPS, type BinaryName, UNARY_OPS, type UnaryName } from "../ir/ops/table.js";

const unary = <Name extends UnaryName>(name: Name): UnaryFunction<Name> =>
  define(name, ["operand"], (a: Operand) => applyUnary(name, a)) as UnaryFunction<Name>;

const binary = <Name extends BinaryName>(name: Name): BinaryFunction<Name> =>
  define(name, ["operand", "operand"], binaryFunction(name)) as BinaryFunction<Name>;

/** The names of all element-wise functions of one operand and of two. */
export const elementwiseNames: { readonly unary: readonly UnaryName[]; readonly binary: readonly BinaryName[] } = {
  unary: Object.keys(UNARY_OPS) as UnaryName[],
  binary: Object.keys(BINARY_OPS) as BinaryName[],
};

/** `-x` */
export const neg = unary("neg");
/** The absolute value, or the magnitude of a complex number. */
export const abs = unary("abs");
/** -1, 0, 1 or NaN, and `z / abs(z)` for a complex number. */
export const sign = unary("sign");
/** The square root. That of a negative real number is NaN. */
export const sqrt = unary("sqrt");
/** The cube root. */
export const cbrt = unary("cbrt");
/** `x * x` */
export const square = unary("square");
/** e to the power x. */
export const exp = unary("exp");
/** 2 to the power x. */
export const exp2 = unary("exp2");
/** `exp(x) - 1`, accurate near 0. */
export const expm1 = unary("expm1");
/** The natural logarithm. */
export const log = unary("log");
/** The logarithm to base 2. */
export const log2 = unary("log2");
/** The logarithm to base 10. */
export const log10 = unary("log10");
/** `log(1 + x)`, accurate near 0. */
export const log1p = unary("log1p");
/** The sine of an angle in radians. */
export const sin = unary("sin");
/** The cosine of an angle in radians. */
export const cos = unary("cos");
/** The tangent of an angle in radians. */
export const tan = unary("tan");
/** The sine of an angle in degrees, exact at multiples of 90. */
export const sind = unary("sind");
/** The cosine of an angle in degrees, exact at multiples of 90. */
export const cosd = unary("cosd");
/** The tangent of an angle in degrees. */
export const tand = unary("tand");
/** The cotangent of an angle in degrees. */
export const cotd = unary("cotd");
/** The inverse sine. */
export const asin = unary("asin");
/** The inverse cosine. */
export const acos = unary("acos");
/** The inverse tangent. */
export const atan = unary("atan");
/** The hyperbolic sine. */
export const sinh = unary("sinh");
/** The hyperbolic cosine. */
export const cosh = unary("cosh");
/** The hyperbolic tangent. */
export const tanh = unary("tanh");
/** The inverse hyperbolic sine. */
export const asinh = unary("asinh");
/** The inverse hyperbolic cosine. */
export const acosh = unary("acosh");
/** The inverse hyperbolic tangent. */
export const atanh = unary("atanh");
/** The error function. */
export const erf = unary("erf");
/** `1 - erf(x)`, accurate for large x. */
export const erfc = unary("erfc");
/** The gamma function. */
export const gamma = unary("gamma");
/** The logarithm of the gamma function's absolute value. */
export const lgamma = unary("lgamma");
/** Rounds down. */
export const floor = unary("floor");
/** Rounds up. */
export const ceil = unary("ceil");
/** Rounds toward zero. */
export const trunc = unary("trunc");
/** Whether an element is NaN. */
// biome-ignore lint/suspicious/noShadowRestrictedNames: this is the name of the API
export const isNaN = unary("isNaN");
/** Whether an element is infinite. */
export const isInf = unary("isInf");
/** Whether an element is neither infinite nor NaN. */
// biome-ignore lint/suspicious/noShadowRestrictedNames: this is the name of the API
export const isFinite = unary("isFinite");
/** Whether the sign is set, which it is for -0. */
export const signbit = unary("signbit");
/** Flips every bit, or negates a bool. */
export const not = unary("not");
/** The real part. */
export const real = unary("real");
/** The imaginary part, which is 0 for a real number. */
export const imag = unary("imag");
/** The complex conjugate. */
export const conj = unary("conj");
/** The angle to the positive real axis, in radians. */
export const angle = unary("angle");
/** `a + b`. Integers wrap. */
export const add = binary("add");
/** `a - b`. Integers wrap. */
export const sub = binary("sub");
/** `a * b`, element by element. Integers wrap. */
export const mul = binary("mul");
/** `a / b`. Integers give float64. */
export const div = binary("div");
/** The quotient rounded down. Integer division by zero gives 0. */
export const floorDiv = binary("floorDiv");
/** The remainder of `floorDiv`, which has the sign of `b`. */
export const mod = binary("mod");
/** The remainder with the sign of `a`, as JavaScript's `%` gives it. */
export const rem = binary("rem");
/** `a ** b`. A small whole number as the exponent multiplies. */
export const pow = binary("pow");
/** The angle of the point with y = `a` and x = `b`. */
export const atan2 = binary("atan2");
/** `sqrt(a * a + b * b)`, with no overflow on the way. */
export const hypot = binary("hypot");
/** The size of `a` with the sign of `b`. */
export const copysign = binary("copysign");
/** The float next to `a`, in the direction of `b`. */
export const nextafter = binary("nextafter");
/** The greatest common divisor of integers. That of two zeros is 0. */
export const gcd = binary("gcd");
/** The smaller of each pair, or NaN if either is. */
export const minimum = binary("minimum");
/** The larger of each pair, or NaN if either is. */
export const maximum = binary("maximum");
/** `a == b` */
export const eq = binary("eq");
/** `a != b` */
export const ne = binary("ne");
/** `a < b` */
export const lt = binary("lt");
/** `a <= b` */
export const le = binary("le");
/** `a > b` */
export const gt = binary("gt");
/** `a >= b` */
export const ge = binary("ge");
/** `a & b`, on integers or bools. */
export const and = binary("and");
/** `a | b`, on integers or bools. */
export const or = binary("or");
/** `a ^ b`, on integers or bools. */
export const xor = binary("xor");
/** `a << b`. A count as large as the width gives 0. */
export const shl = binary("shl");
/** `a >> b`, which keeps the sign of a signed type. */
export const shr = binary("shr");
