// Read a score from the keyboard. If a key could start a longer score, as 1 starts 10,
// the page waits for the next digit or for Enter.

const zeroMeansTen = (scores) => scores[0] === 1 && scores.at(-1) === 10;
const starting = (scores, typed) => scores.filter((s) => String(s).startsWith(typed));

/** Add a key to what was typed. Return the text so far, and its score if complete. */
export function typeKey(scores, typed, key) {
  if (key === "Enter") return { typed, score: scores.find((s) => String(s) === typed) };
  if (key === "0" && zeroMeansTen(scores)) return { typed: "10", score: 10 };
  const text = typed + key;
  const matches = starting(scores, text);
  // A number that is off the scale must not be saved as one of its digits.
  if (matches.length === 0) return { typed: "" };
  const isComplete = matches.length === 1 && String(matches[0]) === text;
  return { typed: text, score: isComplete ? matches[0] : undefined };
}

/** Say how to type a score, or how to finish the one that is begun. */
export function keyHint(scores, typed = "") {
  if (zeroMeansTen(scores)) {
    return typed ? "Press Enter for 1, or 0 for 10." : "Click or type a number. 0 is 10.";
  }
  if (!typed) return "Click or type a number.";
  const isScore = scores.some((score) => String(score) === typed);
  return isScore ? `Press Enter for ${typed}, or keep typing.` : "Keep typing.";
}
