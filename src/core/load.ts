// LEGACY
export { loadModule } from "#host/modules";
