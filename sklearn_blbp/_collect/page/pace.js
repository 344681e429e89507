// When input counts. Nobody judges a face in less than LOOK_MS, so input that begins
// sooner is a slip, such as a second key or a double tap meant for the screen before.

const LOOK_MS = 400;

const $ = (id) => document.getElementById(id);

export let shownAt = Infinity; // When the screen was drawn.
let readyTimer;
let pressedAt; // When the pointer went down for the coming click.

export const isEarly = (time) => time < shownAt + LOOK_MS;

export function refuseEarlyInput() {
  if (!$("rating").hidden) $("note").textContent = "Too soon to count for this photo.";
}

export function stopInput() {
  shownAt = Infinity;
  clearTimeout(readyTimer);
  markButtons(false);
}

/** Start the clock when the page is next drawn. A hidden tab is not drawn. */
export async function takeInput({ canUndo } = {}) {
  // The first callback runs just before that frame is drawn, and the second after it.
  await new Promise(requestAnimationFrame);
  shownAt = await new Promise(requestAnimationFrame);
  readyTimer = setTimeout(markButtons, LOOK_MS, true, canUndo);
}

function markButtons(isAllowed, canUndo) {
  // With `disabled`, a screen reader would lose its place on the page.
  for (const button of document.querySelectorAll("button:not(form *)")) {
    button.setAttribute("aria-disabled", !(button === $("undo") ? canUndo : isAllowed));
  }
}

/** Call `act` with the time and the target of each click that is not a slip. */
export function onClick(selector, act) {
  document.addEventListener("click", ({ detail, target, timeStamp }) => {
    if (!target.closest(selector)) return;
    // `detail` counts the clicks of a double click, and is 0 without a pointer.
    const beganAt = detail ? (pressedAt ?? timeStamp) : timeStamp;
    pressedAt = undefined;
    if (detail) target.closest(selector).blur(); // Or Enter would press it again.
    if (isEarly(beganAt) || detail > 1) refuseEarlyInput();
    else act(beganAt, target);
  });
}

document.addEventListener("pointerdown", (event) => (pressedAt = event.timeStamp));
