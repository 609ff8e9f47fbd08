// Rounding sizes: to multiples, to powers of two, and for messages.

export const roundUp = (value: number, step: number): number => Math.ceil(value / step) * step;

/** At least 1. */
export const powerOfTwoAbove = (value: number): number => 2 ** Math.ceil(Math.log2(Math.max(1, value)));

/** At least 1. */
export const powerOfTwoBelow = (value: number): number => 2 ** Math.floor(Math.log2(Math.max(1, value)));

/** From 0 to `by - 1`, also for a negative value. */
export const modulo = (value: number, by: number): number => ((value % by) + by) % by;

export const showMiB = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MiB`;

export const gcd = (a: number, b: number): number => (b === 0 ? Math.abs(a) : gcd(b, a % b));
