// The back ends of a usual build. `#backends` in package.json chooses between this list and embedded-only.ts.
import { openclBackends } from "./opencl/provider.js";
import { embeddedBackends } from "./wasm/provider.js";
import { dawnBackends } from "./webgpu/dawn.js";

export const providers = [openclBackends, dawnBackends, embeddedBackends];

/** No device takes waiting for. */
export const search = undefined;
