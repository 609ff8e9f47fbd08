// The element-wise functions of `cl.special`, for arrays and for kernels. All take floats of one type.
import type { Builder } from "../builder.js";
import { COST } from "../cost.js";
import { besselI, besselJ } from "../maths/bessel.js";
import { erfinv, expit, logit, ndtr, ndtri } from "../maths/distributions.js";
import { gammainc } from "../maths/incomplete-gamma.js";
import type { Value } from "../value.js";

export interface SpecialOp {
  readonly cost: number;
  /** Its length counts the operands, and the builder. */
  readonly formula: (b: Builder, x: Value, y: Value) => Value;
}

export const SPECIAL_OPS = {
  expit: { cost: COST.maths + COST.division, formula: (_, x) => expit(x) },
  logit: { cost: 2 * COST.maths, formula: logit },
  ndtr: { cost: 2 * COST.maths, formula: (_, x) => ndtr(x) },
  ndtri: { cost: 3 * COST.maths, formula: ndtri },
  erfinv: { cost: 3 * COST.maths, formula: erfinv },
  i0: { cost: 3 * COST.maths, formula: (b, x) => besselI(b, x, 0) },
  i1: { cost: 3 * COST.maths, formula: (b, x) => besselI(b, x, 1) },
  j0: { cost: 5 * COST.maths, formula: (b, x) => besselJ(b, x, 0) },
  j1: { cost: 5 * COST.maths, formula: (b, x) => besselJ(b, x, 1) },
  gammainc: { cost: 20 * COST.maths, formula: gammainc },
} as const satisfies Record<string, SpecialOp>;

export type SpecialName = keyof typeof SPECIAL_OPS;
