// The row of score buttons, and the words at its ends.

const scale = document.getElementById("scale");
const row = document.getElementById("scores");
const LONG_SCALE = 21;

/** Spread the buttons evenly over as few rows as hold them. */
const columns = (count, most) => Math.ceil(count / Math.ceil(count / most));

/** Draw the scale. The buttons stay from photo to photo, and so keep the focus. */
export function drawScale(scores, { low_label, high_label }) {
  if (!row.children.length) {
    for (const score of scores) {
      const button = document.createElement("button");
      button.value = button.textContent = score;
      button.setAttribute("aria-disabled", true); // Until a photo is on screen.
      row.append(button);
    }
    const isLong = scores.length > LONG_SCALE;
    const narrow = columns(scores.length, isLong ? 12 : 7);
    scale.style.setProperty("--wide-columns", columns(scores.length, LONG_SCALE));
    scale.style.setProperty("--narrow-columns", narrow);
    scale.classList.toggle("long", isLong);
    scale.classList.toggle("wraps", narrow < scores.length);
  }
  labelEnd(row.firstChild, "low-label", low_label);
  labelEnd(row.lastChild, "high-label", high_label);
}

function labelEnd(button, id, label) {
  document.getElementById(id).textContent = label;
  button.setAttribute("aria-label", `${button.value}, ${label}`);
}

/** Highlight the button with this number, and no other. */
export function markScore(text) {
  for (const button of row.children) {
    button.classList.toggle("chosen", button.value === text);
  }
}
