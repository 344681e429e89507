// Photos that are fetched and decoded ahead of their turn, and kept in memory only.

const loading = new Map();

/** Resolve to the decoded image. After a failure, the next call tries again. */
export function loadPhoto(id) {
  if (!loading.has(id)) {
    const image = new Image();
    image.alt = "The face to rate";
    image.src = `photos/${id}`;
    const decoded = image.decode().then(() => image);
    decoded.catch(() => loading.delete(id));
    loading.set(id, decoded);
  }
  return loading.get(id);
}

/** Start to load these photos, and let go of all others. */
export function keepPhotos(ids) {
  for (const id of loading.keys()) if (!ids.includes(id)) loading.delete(id);
  ids.forEach(loadPhoto);
}

/** Resolve to the time at which the page was next drawn. A hidden tab is not drawn. */
export async function nextPaint() {
  // The first callback runs just before that frame is drawn, and the second after it.
  await new Promise(requestAnimationFrame);
  return new Promise(requestAnimationFrame);
}
