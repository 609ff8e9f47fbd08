// The back ends of a page or a web worker.
import { embeddedBackends } from "./wasm/provider.js";
import { pageBackends } from "./webgpu/page.js";

export const providers = [pageBackends, embeddedBackends];

export { search } from "./webgpu/page.js";
