// Stands for an argument of a function that is being traced. It has a type and no values.
import { ClarrayError } from "../core/errors.js";
import { type ArrayType, primitive } from "../graph/primitive.js";

export function refuseToRead(): never {
  throw new ClarrayError(
    "An array inside the body of scan or whileLoop has no values: the body is traced once, for all steps. So it can't " +
      "be read, used as a mask, given to cl.kernel or kept for later. Choose with cl.where, return what you want to " +
      "see as part of y or the carry, or write a plain loop.",
  );
}

export const placeholder = primitive<ArrayType>({
  name: "placeholder",
  kind: "other",
  isTracedOnly: true,
  type: (_, type) => type,
  interpret: refuseToRead,
});
