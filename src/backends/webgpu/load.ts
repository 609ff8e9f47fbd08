/** Fetches the code that only a GPU needs. In a bundled page, scripts/gpu-chunk.js puts that work in this function's place. */
export async function loadGpuCode(): Promise<void> {}
