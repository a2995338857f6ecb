// The values of the world's resources.

import { askWorld } from "./requests.js";
import { updatePart } from "./store.js";

export async function readResources() {
  updatePart("resources", { values: await askWorld("resources.list") });
}
