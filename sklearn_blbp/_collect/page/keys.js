// Read a score from the keyboard. If a key could start a longer score, as 1 starts 10,
// the page waits for the next digit or for Enter.

const zeroMeansTen = (scores) => scores[0] === 1 && scores.at(-1) === 10;
const starting = (scores, typed) => scores.filter((s) => String(s).startsWith(typed));

/**
 * Return what a key means. A key whose character means nothing here is read by its
 * position, as for the digits of AZERTY or a number pad without NumLock.
 */
export function readKey({ key, code, shiftKey }, scores) {
  if (/^[\da-z]$/i.test(key)) return key.toLowerCase();
  if (/^[-−]$/.test(key) && scores[0] < 0) return "-";
  if (key === "," || code === "NumpadDecimal") return ".";
  const position = !shiftKey && code.match(/^(?:Digit|Numpad|Key)(\d|S|U)$/);
  return position ? position[1].toLowerCase() : key;
}

/** Add a key to what was typed. */
export const withKey = (scores, typed, key) =>
  !typed && key === "0" && zeroMeansTen(scores) ? "10" : typed + key;

export const isScore = (scores, typed) => scores.map(String).includes(typed);
export const startsScore = (scores, typed) => starting(scores, typed).length > 0;
export const isComplete = (scores, typed) =>
  isScore(scores, typed) && starting(scores, typed).length === 1;

/** Say how to type a score, or how to finish the one that is begun. */
export function keyHint(scores, typed = "") {
  if (!typed) return `Click or type a number.${zeroMeansTen(scores) ? " 0 is 10." : ""}`;
  if (!startsScore(scores, typed)) return "Not on the scale. Wait, then type again.";
  if (zeroMeansTen(scores)) return "Press Enter for 1, or 0 for 10.";
  return isScore(scores, typed) ? `Press Enter for ${typed}.` : "Keep typing.";
}
