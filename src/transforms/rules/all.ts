// The table of rules.

import { mul, neg } from "../../numpy/elementwise.js";
import { frexp, ldexp } from "../../numpy/formulas.js";
import { onesLike } from "../../numpy/like.js";
import { checkIndex } from "../../ops/check-index.js";
import { countBits } from "../../ops/count-bits.js";
import { exponent, mantissa } from "../../ops/exponent.js";
import { linearMapRules } from "../linear-map.js";
import { broadcasting, type Entry, rules } from "../rule.js";
import { attentionRules } from "./attention.js";
import { combiningRules } from "./combining.js";
import { convolutionRules } from "./convolution.js";
import { elementwiseRules } from "./elementwise.js";
import { filterRules } from "./filters.js";
import { functionRules } from "./functions.js";
import { imageRules } from "./images.js";
import { layoutRules } from "./layout.js";
import { linalgRules } from "./linalg.js";
import { productRules } from "./products.js";
import { reductionRules } from "./reductions.js";
import { specialRules } from "./special.js";
import { windowRules } from "./windows.js";

export const allRules = (): Entry[] => [
  ...elementwiseRules(),
  ...specialRules(),
  ...filterRules(),
  ...layoutRules(),
  ...windowRules(),
  ...reductionRules(),
  ...combiningRules(),
  ...productRules(),
  ...convolutionRules(),
  ...attentionRules(),
  ...linalgRules(),
  ...imageRules(),
  ...functionRules(),
  linearMapRules(),
  rules(mantissa, {
    jvp: ({ inputs: [x] }, [t]) => t && mul(t, ldexp(onesLike(x), neg(frexp(x).exponent))),
    batch: broadcasting,
  }),
  // They give integers, which have no derivative.
  rules(checkIndex, { batch: broadcasting }),
  rules(countBits, { batch: broadcasting }),
  rules(exponent, { batch: broadcasting }),
];
