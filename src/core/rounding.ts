// Rounding sizes to multiples and to powers of two.

export const roundUp = (value: number, step: number): number => Math.ceil(value / step) * step;

/** At least 1. */
export const powerOfTwoAbove = (value: number): number => 2 ** Math.ceil(Math.log2(Math.max(1, value)));

/** At least 1. */
export const powerOfTwoBelow = (value: number): number => 2 ** Math.floor(Math.log2(Math.max(1, value)));
