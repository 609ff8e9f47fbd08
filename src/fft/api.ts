// The public entry point `cl.fft`.

export * from "./cosine.js";
export * from "./fft.js";
export * from "./hermitian.js";
