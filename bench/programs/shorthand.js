// Short names for what Python says in a few characters.
import * as cl from "clarray";

export const { slice } = cl;
export const IN = "1:-1";
export const to = (stop) => slice(0, stop);
export const from = (start) => slice(start, null);
export const len = (a) => a.shape[0];
export const times = (n, f) => Array.from({ length: n }, (_, i) => f(i));
export const copy = (a) => a.get("...");
export const zerosLike = (a) => cl.zeros(a.shape, { dtype: a.dtype });

/** `a[index] += v` */
export const addAt = (a, index, v) => a.set(index, a.get(...index).add(v));

/** `a[index] *= v` */
export const mulAt = (a, index, v) => a.set(index, a.get(...index).mul(v));
