// Normalising along the last axis.
import type { NDArray } from "../array/ndarray.js";
import { checkFinite } from "../core/check.js";
import { astype } from "../numpy/choosing.js";
import { add, mul, pow, square, sub } from "../numpy/elementwise.js";
import { mean } from "../numpy/reductions.js";
import { ofFloats } from "./floats.js";

/** The options of `layerNorm` and `rmsNorm`. */
export interface LayerNormOptions {
  /** What the result is multiplied by. */
  weight?: NDArray;
  /** What is then added to it. */
  bias?: NDArray;
  /** Added to the mean square. 1e-5 by default. */
  eps?: number;
}

const OPTIONS = ["weight", "bias", "eps"];
const LAST_AXIS = { axis: -1, keepDims: true };

function normalised(x: NDArray, { weight, bias, eps = 1e-5 }: LayerNormOptions = {}): NDArray {
  const unit = mul(x, pow(add(mean(square(x), LAST_AXIS), checkFinite("eps", eps)), -0.5));
  const scaled = weight === undefined ? unit : mul(unit, astype(weight, x.dtype));
  return bias === undefined ? scaled : add(scaled, astype(bias, x.dtype));
}

/** Gives each line along the last axis a mean of 0 and a variance of 1. */
export const layerNorm = ofFloats("layerNorm", [OPTIONS], (x, options?: LayerNormOptions) =>
  normalised(sub(x, mean(x, LAST_AXIS)), options),
);

/** Gives each line along the last axis a mean square of 1. */
export const rmsNorm = ofFloats("rmsNorm", [OPTIONS], normalised);
