// Discrete cosine transforms, as Fourier transforms.

import { define } from "../array/define.js";
import { positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { readSizes } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkAxis, checkChoice, checkWhole } from "../core/check.js";
import { type DType, type QuotientOf, quotientOf } from "../core/dtype.js";
import { along, byParts, lyingAlong } from "../numpy/arguments.js";
import { astype, complex, where } from "../numpy/choosing.js";
import { add, cos, eq, imag, mod, mul, neg, real, sin } from "../numpy/elementwise.js";
import { concat, stack } from "../numpy/joining.js";
import { zerosLike } from "../numpy/like.js";
import { flip, reshape } from "../numpy/shapes.js";
import { fft, irfft, rfft, type TransformOptions } from "./fft.js";
import { resized } from "./transform.js";

/** Options of `dct` and `idct`. */
export interface CosineOptions extends TransformOptions {
  /** 2 by default. */
  type?: 1 | 2 | 3 | 4;
}

/** Of real elements, as SciPy defines it with no `norm`. */
function unscaled(x: NDArray, axis: number, type: number, places: NDArray): NDArray {
  const n = x.shape[axis];
  const turned = (a: NDArray, steps: NDArray, sign: number): NDArray => {
    const angle = mul(steps, (sign * Math.PI) / (2 * n));
    return mul(a, complex(cos(angle), sin(angle)));
  };
  const doubled = { axis, n: 2 * n };
  const firstHalf = (a: NDArray): NDArray => along(a, axis, `:${n}`);
  const k = astype(places, x.dtype);
  if (type === 1) return real(rfft(concat([x, along(x, axis, "-2:0:-1")], { axis }), { axis }));
  // Makhoul's order, the even elements and then the odd ones backwards, needs no doubling.
  const bins = Math.floor(n / 2) + 1;
  const lowest = (a: NDArray): NDArray => along(a, axis, `:${bins}`);
  const backwards = (a: NDArray, part: string): NDArray => flip(along(a, axis, part), { axis });
  if (type === 2) {
    const z = turned(rfft(concat([along(x, axis, "::2"), backwards(x, "1::2")], { axis }), { axis }), lowest(k), -1);
    return concat([mul(real(z), 2), mul(backwards(imag(z), `1:${n - bins + 1}`), -2)], { axis });
  }
  if (type === 3) {
    const mirrored = concat([zerosLike(along(x, axis, ":1")), backwards(x, `${n - bins + 1}:`)], { axis });
    const v = irfft(turned(complex(lowest(x), neg(mirrored)), lowest(k), 1), { axis, n, norm: "forward" });
    const halves = [along(v, axis, `:${Math.ceil(n / 2)}`), backwards(v, `${Math.floor(n / 2)}:`)];
    return firstHalf(reshape(stack(halves, { axis: axis + 1 }), x.shape.with(axis, n + (n % 2))));
  }
  return mul(real(turned(firstHalf(fft(turned(x, k, -1), doubled)), add(k, 0.5), -1)), 2);
}

const cosine = (name: string, isInverse: boolean) =>
  define(
    name,
    ["array", ["type", "axis", "n", "norm"]],
    <D extends DType>(a: NDArray<D>, options: CosineOptions = {}): NDArray<QuotientOf<D>> => {
      const { type: given = 2 } = options;
      if (![1, 2, 3, 4].includes(given))
        throw new RangeError(named(`type must be 1, 2, 3 or 4; got ${String(given)}.`));
      const type = isInverse ? [1, 3, 2, 4][given - 1] : given;
      const axis = checkAxis(options.axis ?? -1, a.ndim);
      const n = checkWhole("the length", readSizes(options.n) ?? a.shape[axis], type === 1 ? 2 : 1);
      const norm = checkChoice("norm", options.norm ?? "backward", ["backward", "ortho", "forward"]);
      const period = 2 * (type === 1 ? n - 1 : n);
      const scale = norm === "ortho" ? period ** -0.5 : norm === (isInverse ? "backward" : "forward") ? 1 / period : 1;
      const places = lyingAlong(positions([n], a.node.placement), axis, a.ndim);
      // The elements on an axis of symmetry count once where others count twice, which an orthogonal transform evens out.
      const evened = (x: NDArray, applies: boolean, factor: number): NDArray =>
        norm === "ortho" && applies ? where(eq(type === 1 ? mod(places, n - 1) : places, 0), mul(x, factor), x) : x;
      const signal = evened(resized(astype(a, quotientOf(a.dtype)), axis, n), type === 1 || type === 3, Math.SQRT2);
      const result = byParts(mul(signal, scale), (part) => unscaled(part, axis, type, places));
      return evened(result, type <= 2, Math.SQRT1_2) as NDArray<QuotientOf<D>>;
    },
  );

/** The discrete cosine transform along an axis, by default the last, as in `scipy.fft`. */
export const dct = cosine("dct", false);
/** The inverse of `dct`. */
export const idct = cosine("idct", true);
