// The back ends of a bundle that was made with the condition "clarray-embedded".
import { embeddedBackends } from "./wasm/provider.js";

export const providers = [embeddedBackends];

/** No device takes waiting for. */
export const search = undefined;
