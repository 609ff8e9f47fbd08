// LEGACY
export { upload } from "./storage.js";
