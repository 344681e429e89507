// The scale and the words at its ends. A short scale is a row of buttons. A long scale
// is a slider, which shows no value until it is touched, so that it suggests no score.

const MOST_BUTTONS = 11;
const MOST_NARROW_COLUMNS = 7;

const $ = (id) => document.getElementById(id);
const [row, slider] = [$("scores"), $("slider")];

export const hasSlider = (scores) => scores.length > MOST_BUTTONS;

/** Draw the scale. The buttons stay from photo to photo, and so keep the focus. */
export function drawScale(scores, { low_label, high_label }) {
  const [low, high, isLong] = [scores[0], scores.at(-1), hasSlider(scores)];
  $("low-label").textContent = isLong ? `${low}: ${low_label}` : low_label;
  $("high-label").textContent = isLong ? `${high}: ${high_label}` : high_label;
  row.hidden = isLong;
  slider.hidden = $("confirm").hidden = !isLong;
  if (isLong) return Object.assign(slider, { min: low, max: high });

  if (!row.children.length) {
    for (const score of scores) {
      const button = document.createElement("button");
      button.value = button.textContent = score;
      button.setAttribute("aria-disabled", true); // Until a photo is on screen.
      row.append(button);
    }
    const wraps = scores.length > MOST_NARROW_COLUMNS;
    const narrow = wraps ? Math.ceil(scores.length / 2) : scores.length;
    $("rating").style.setProperty("--wide-columns", scores.length);
    $("rating").style.setProperty("--narrow-columns", narrow);
    $("scale").classList.toggle("wraps", wraps);
  }
  row.firstChild.setAttribute("aria-label", `${low}, ${low_label}`);
  row.lastChild.setAttribute("aria-label", `${high}, ${high_label}`);
}

/** Show this score as chosen, or no score if the text is empty. */
export function markScore(text) {
  for (const button of row.children) {
    button.classList.toggle("chosen", button.value === text);
  }
  slider.value = text; // Without a value, the hidden handle goes to the middle.
  slider.classList.toggle("unset", !text);
  slider.setAttribute("aria-valuetext", text || "No score yet");
  $("confirm").value = text;
  $("confirm").textContent = text ? `Confirm ${text}` : "Choose a point on the line";
}

slider.addEventListener("input", () => markScore(slider.value));
// A press sends no input event if it lands on the hidden handle, or on iOS beside it.
slider.addEventListener("pointerdown", ({ offsetX }) => {
  const handle = parseFloat(getComputedStyle(slider).getPropertyValue("--handle"));
  const share = (offsetX - handle / 2) / (slider.clientWidth - handle);
  slider.value = Number(slider.min) + share * (slider.max - slider.min);
  markScore(slider.value);
});
