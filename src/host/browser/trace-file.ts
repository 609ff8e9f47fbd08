// Saves the trace of a profile.
import { download } from "./download.js";

export const saveTrace = async (name: string, json: string): Promise<void> => download(name, new Blob([json]));
