// Stands for an argument of a function that is being traced. It has a type and no values.
import { ClarrayError } from "../core/errors.js";
import { type ArrayType, primitive } from "../graph/primitive.js";

export function refuseToRead(): never {
  throw new ClarrayError(
    "An array inside vmap or the body of scan or whileLoop has no values: the function is traced once, for all rows or " +
      "steps. So it can't be read, used as a mask or given to cl.kernel. Nor can it be kept for later, and neither can one " +
      "inside checkpoint. Choose with cl.where, return what you want to see, or write a plain loop.",
  );
}

export const placeholder = primitive<ArrayType>({
  name: "placeholder",
  kind: "other",
  isTracedOnly: true,
  type: (_, type) => type,
  interpret: refuseToRead,
});
