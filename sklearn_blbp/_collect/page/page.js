// The screens that a rater goes through. The server decides what comes next, and the page
// moves on only when the server has said that an answer is saved.

import { keyHint, typeKey } from "./keys.js";
import { keepPhotos, loadPhoto, nextPaint } from "./photos.js";
import { drawScale, markScore } from "./scale.js";

// The same answer this soon after a new photo may be the second half of a double tap.
const REPEAT_MS = 300;
const TIMEOUT_MS = 15000;

const $ = (id) => document.getElementById(id);

let rater; // The code that was entered.
let view; // The server's latest description of what to show.
let shownAt = Infinity; // When the screen was drawn. No earlier input counts.
let lastScore; // The answer before this one: a number, or null for a skip.
let repeatTimer;
let pressedAt; // When the pointer went down for the coming click.
let typing = { typed: "" };

async function post(action, fields) {
  const response = await fetch(action, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ rater, ...fields }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Error("The study cannot be reached. Check your connection.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Tell the rater of a failure, and resolve to "retry" or "skip". */
function askToRetry(title, text, { canSkip = false } = {}) {
  $("trouble-title").textContent = title;
  $("trouble-text").textContent = text;
  $("give-up").hidden = !canSkip;
  $("trouble").returnValue = "retry";
  $("trouble").showModal();
  return new Promise((resolve) => {
    $("trouble").onclose = () => resolve($("trouble").returnValue);
  });
}

/** Send an answer or an undo until it arrives. The server ignores repeats. */
async function save(action, fields, note = "") {
  stopInput();
  for (let isRetry = false; ; isRetry = true) {
    let next;
    try {
      next = await post(action, fields);
    } catch (error) {
      await askToRetry("That is not saved yet", error.message);
      continue;
    }
    const wasStale = !next.accepted && !isRetry;
    return show(next, wasStale ? "Not saved: you had moved on in another tab." : note);
  }
}

function stopInput() {
  shownAt = Infinity;
  clearTimeout(repeatTimer);
  markButtons(false);
}

async function takeInput() {
  shownAt = await nextPaint();
  markButtons(true);
  const repeat = lastScore === null ? "#skip" : `#scores [value="${lastScore}"]`;
  document.querySelector(repeat)?.setAttribute("aria-disabled", true);
  repeatTimer = setTimeout(markButtons, REPEAT_MS, true);
}

function markButtons(isAllowed) {
  // With `disabled`, a screen reader would lose its place on the page.
  for (const button of document.querySelectorAll("button:not(form *)")) {
    const isUsable = isAllowed && (button !== $("undo") || view.last);
    button.setAttribute("aria-disabled", !isUsable);
  }
}

function showScreen(id) {
  $("header").hidden = $("footer").hidden = id === "welcome";
  if (!$(id).hidden) return;
  for (const screen of document.querySelectorAll("main > [id]")) {
    screen.hidden = screen.id !== id;
  }
  $(id).querySelector("[data-focus]").focus();
}

async function show(next, note = "") {
  const isAtStart = next.block > 0 && next.done * next.n_blocks === next.block * next.total;
  const startsBlock = isAtStart && (!view || view.done < next.done);
  view = next;
  stopInput();
  keepPhotos(view.steps.map((step) => step.photo));
  typing = { typed: "" };
  markScore("");
  $("rater").textContent = rater;
  $("note").textContent = note;
  $("hint").textContent = keyHint(view.scores);
  Object.assign($("progress"), { max: view.total, value: view.done });
  $("count").textContent = `${Math.min(view.done + 1, view.total)} of ${view.total}`;

  if (!view.steps.length) {
    showScreen("finished");
  } else if (startsBlock) {
    $("part").textContent = `Part ${view.block + 1} of ${view.n_blocks}`;
    $("next-question").textContent = view.wording.question;
    showScreen("pause");
  } else if (!(await showPhoto())) {
    return save("answer", { ...view.steps[0], score: null, response_time_ms: null });
  }
  await takeInput();
}

/** Put the photo in its frame. Return false if it fails, and the rater skips it. */
async function showPhoto() {
  $("question").textContent = view.wording.question;
  drawScale(view.scores, view.wording);
  $("frame").style.setProperty("--aspect", view.aspect);
  $("frame").replaceChildren();
  if ($("rating").hidden) {
    showScreen("rating");
    // The second half of a double tap on Start could land on any score.
    await new Promise((resolve) => setTimeout(resolve, REPEAT_MS));
  }
  for (;;) {
    try {
      $("frame").replaceChildren(await loadPhoto(view.steps[0].photo));
      $("announcement").textContent = `Photo ${$("count").textContent}`;
      return true;
    } catch {
      const title = "The photo did not load";
      const text = "Check your connection. If it keeps failing, skip it.";
      if ((await askToRetry(title, text, { canSkip: true })) === "skip") return false;
    }
  }
}

/** Save a score, or null for a skip, whose key or button went down at `time`. */
function answer(score, time) {
  if ($("rating").hidden) return;
  if (score === lastScore && time < shownAt + REPEAT_MS) return refuseEarlyInput();
  lastScore = score;
  markScore(String(score));
  const response_time_ms = Math.round(time - shownAt);
  const note = score === null ? "Skipped." : "";
  save("answer", { ...view.steps[0], score, response_time_ms }, note);
}

function refuseEarlyInput() {
  if ($("rating").hidden) return;
  if (typing.typed) showTyping({ typed: "" });
  $("note").textContent = "Too soon to count for this photo.";
}

function undo() {
  if (view.last) save("undo", view.last, "Undone. Rate this photo again.");
}

async function enter(code) {
  rater = code;
  view = undefined;
  $("start").disabled = true;
  try {
    const first = await post("view");
    sessionStorage.setItem(location.pathname, code); // For a reload of this tab.
    $("code").value = $("code-error").textContent = "";
    show(first, first.done && first.steps.length ? "Welcome back." : "");
  } catch (error) {
    $("code").value = code;
    $("code-error").textContent = error.message;
    showScreen("welcome");
  }
  $("start").disabled = false;
}

function leave() {
  stopInput();
  sessionStorage.removeItem(location.pathname);
  showScreen("welcome");
}

function onClick(id, act) {
  $(id).addEventListener("click", (event) => {
    // `detail` counts the clicks of a double click, and is 0 without a pointer.
    const beganAt = event.detail ? (pressedAt ?? event.timeStamp) : event.timeStamp;
    pressedAt = undefined;
    if (beganAt < shownAt || event.detail > 1) refuseEarlyInput();
    else act(beganAt, event.target);
  });
}

function onKey(event) {
  if (event.repeat) {
    // A held Enter would press the focused button again and again.
    if (event.key !== "Tab" && event.target !== $("code")) event.preventDefault();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.timeStamp < shownAt) {
    if (/^[\ds-]$/.test(key)) refuseEarlyInput();
  } else if (key === "u") undo();
  else if (key === "s") answer(null, event.timeStamp);
  else if ($("rating").hidden) return;
  else if (/^[\d-]$/.test(key) || (key === "Enter" && typing.typed)) type(event);
  else if (["Backspace", "Escape", "Tab"].includes(key)) showTyping({ typed: "" });
}

function type(event) {
  event.preventDefault();
  $("question").focus(); // So that a spare Enter presses no button for the next photo.
  const startedAt = typing.typed ? typing.startedAt : event.timeStamp;
  const { typed, score } = typeKey(view.scores, typing.typed, event.key);
  if (score === undefined) showTyping({ typed, startedAt });
  else answer(score, startedAt);
}

function showTyping(state) {
  typing = state;
  markScore(typing.typed);
  $("note").textContent = typing.typed && keyHint(view.scores, typing.typed);
}

document.addEventListener("keydown", onKey);
document.addEventListener("pointerdown", (event) => (pressedAt = event.timeStamp));
$("welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  enter($("code").value.trim());
});
onClick("scores", (time, target) => {
  if (target.matches("button")) answer(Number(target.value), time);
});
onClick("skip", (time) => answer(null, time));
onClick("undo", undo);
onClick("continue", () => show(view));
onClick("leave", leave);
onClick("change", leave);

const remembered = sessionStorage.getItem(location.pathname);
if (remembered) enter(remembered);
else showScreen("welcome");
