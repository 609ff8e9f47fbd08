/** Refuses a misplaced or misspelt option, which would otherwise give a wrong result in silence. */
export function checkOptions(operation: string, options: unknown, known: readonly string[]): void {
  const isObject = typeof options === "object" && options !== null;
  // An NDArray, as in max(a, b), which would be computed in order to be shown.
  const isArray = isObject && Symbol.toPrimitive in options;
  if (!isObject || isArray || Array.isArray(options)) {
    const given = isArray ? "an array" : String(options);
    throw new TypeError(`${operation}: options go in one object, as in { ${known[0]}: ... }; got ${given}.`);
  }
  for (const name in options) {
    if (!known.includes(name)) {
      throw new TypeError(`${operation}: there is no option "${name}". The options are ${known.join(", ")}.`);
    }
  }
}

/** Refuses a value that is not one of a few words. */
export function checkChoice<T extends string>(operation: string, name: string, value: T, choices: readonly T[]): T {
  if (choices.includes(value)) return value;
  throw new RangeError(`${operation}: ${name} must be one of ${choices.join(", ")}; got ${String(value)}.`);
}

/** Refuses anything but a whole number of at least `least`. */
export function checkWhole(operation: string, name: string, value: number, least = Number.MIN_SAFE_INTEGER): number {
  if (Number.isSafeInteger(value) && value >= least) return value;
  const bound = least > Number.MIN_SAFE_INTEGER ? `, ${least} or more` : "";
  throw new RangeError(`${operation}: ${name} must be a whole number${bound}; got ${String(value)}.`);
}
