// Photos that are fetched and decoded ahead of their turn, and kept in memory only.

import { askToRetry, whileSaying } from "./server.js";

const STUCK_MS = 4000;

const photos = new Map();
let nRequests = 0;

/** Resolve to the decoded image, or to null. After a failure, the next call tries again. */
function load(id) {
  if (!photos.has(id)) {
    const image = new Image();
    image.alt = "The face to rate";
    // With the same address, a browser would go on waiting for a request that hangs.
    image.src = `photos/${id}?request=${++nRequests}`;
    const decoded = image.decode().then(() => image, () => null);
    photos.set(id, { image, decoded });
    decoded.then((loaded) => {
      if (!loaded && photos.get(id)?.image === image) forget(id);
    });
  }
  return photos.get(id).decoded;
}

/** Let go of a photo, and cancel its request. */
function forget(id) {
  photos.get(id)?.image.removeAttribute("src");
  photos.delete(id);
}

/** Start to load these photos, and let go of all others. */
export function keepPhotos(ids) {
  for (const id of photos.keys()) if (!ids.includes(id)) forget(id);
  ids.forEach(load);
}

/** Resolve to the image, or to null if it does not come and the rater skips it. */
export async function waitForPhoto(id) {
  for (;;) {
    const stuck = new Promise((resolve) => setTimeout(resolve, STUCK_MS));
    const image = await whileSaying("Loading…", Promise.race([load(id), stuck]));
    if (image) return image;
    load(id).then((late) => late && document.getElementById("trouble").close("loaded"));
    const advice = "Check your connection. If it keeps failing, skip it.";
    const choice = await askToRetry("The photo has not loaded", advice, { canSkip: true });
    if (choice !== "loaded") forget(id);
    if (choice === "skip") return null;
  }
}
