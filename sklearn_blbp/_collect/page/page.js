// The screens that a rater goes through. The server decides what comes next, and the page
// moves on only when the server has said that an answer is saved.

import { isComplete, isScore, keyHint, readKey, startsScore, withKey } from "./keys.js";
import { isEarly, onClick, refuseEarlyInput, shownAt, stopInput, takeInput } from "./pace.js";
import { keepPhotos, waitForPhoto } from "./photos.js";
import { drawScale, hasSlider, markScore } from "./scale.js";
import { post, send, whileSaying } from "./server.js";

// A number that cannot count takes in the keys that follow it, until a pause this long.
const PAUSE_MS = 1000;
const NOTHING_TYPED = { text: "" };

const $ = (id) => document.getElementById(id);
const all = (selector) => document.querySelectorAll(selector);

let study; // The intro, and the parameter of the link that holds the code.
let introRead = null; // The version of the intro from which this rater went on.
let rater; // The rater's code.
let view; // The server's latest description of what to show.
let announcedTrait; // The trait whose question the rater has been told.
let typing = NOTHING_TYPED;

function showScreen(id) {
  $("header").hidden = $("footer").hidden = !["rating", "pause", "finished"].includes(id);
  if (!$(id).hidden) return;
  for (const screen of all("main > [id]")) screen.hidden = screen.id !== id;
  $(id).querySelector("[data-focus]").focus();
}

/** Show the first screen for this code, or for a rater who has not given a code. */
async function arrive(code) {
  stopInput();
  rater = code;
  study = await send("study");
  for (const button of all("[data-leaves]")) button.hidden = Boolean(study.code_parameter);
  if (study.code_parameter) {
    rater = new URLSearchParams(location.search).get(study.code_parameter);
    // A placeholder that the pool has not filled in would give all raters one code.
    if (!rater || /[{[%]/.test(rater)) return showScreen("refusal");
  }
  if (rater) return greet(rater);
  if (study.intro && introRead !== study.intro_version) return showIntro();
  showScreen("welcome");
}

function showIntro() {
  writeWithLinks($("intro-text"), study.intro);
  showScreen("intro");
  takeInput();
}

/** Say whether the code is new, before anything can be rated or undone under it. */
async function greet(code) {
  $("start").disabled = true;
  const request = post("greet", { rater: code, intro_read: introRead });
  const { reply, fault, status } = await whileSaying("Loading…", request);
  $("start").disabled = false;
  $("code").value = fault ? code : "";
  $("code-error").textContent = $("refusal-text").textContent = fault ?? "";
  if (fault && !study.code_parameter) return showScreen("welcome");
  if (status === 400) return showScreen("refusal");
  view = reply ?? (await send("greet", { rater: code, intro_read: introRead }));
  rater = code;
  // This keeps the code for a reload, and works even where cookies are blocked.
  history.replaceState(code, "");
  if (view.needs_intro) return showIntro();
  const { done, total } = view;
  const check = study.code_parameter ? "" : "If you have rated before, check your code. ";
  const advice = study.intro ? "" : " Go by your first impression.";
  $("greeting-title").textContent = `${done ? "Welcome back," : "New rater:"} ${view.rater}`;
  $("greeting-text").textContent = done
    ? `This code has given ${done} of ${total} answers.`
    : `${check}You will see one photo at a time, ${total} in all.${advice}`;
  announceQuestion("greeting");
  takeInput();
}

function announceQuestion(screen) {
  $(screen).querySelector(".next-question").textContent = view.wording?.question ?? "";
  showScreen(screen);
}

function begin() {
  announcedTrait = view.trait;
  update("view");
}

function leave() {
  post("greet", { rater, intro_read: null }); // This frees the photo for other raters.
  history.replaceState(null, "");
  introRead = null; // The next person at this computer has not read it.
  arrive();
}

/** Write plain text, in which each https address is a link. */
function writeWithLinks(element, text) {
  const parts = text.split(/(https:\/\/[^\s<>"]*[\w/=-])/);
  const link = (href) =>
    Object.assign(document.createElement("a"), { href, text: href, target: "_blank" });
  element.replaceChildren(...parts.map((part, index) => (index % 2 ? link(part) : part)));
}

/** Send a request, and show the screen that the server answers with. */
async function update(action, fields = {}, note = "") {
  stopInput();
  typing = NOTHING_TYPED;
  view = await send(action, { rater, ...fields });
  if (view.needs_intro) return arrive(rater);
  const outdated = "Not saved: another tab or the study had moved on.";
  $("note").textContent = view.accepted === false ? outdated : note;
  $("rater").textContent = view.rater;
  $("hint").textContent = keyHint(view.scores);
  Object.assign($("progress"), { max: view.total, value: view.done });
  $("count").textContent = `${Math.min(view.done + 1, view.total)} of ${view.total}`;
  $("frame").replaceChildren();
  keepPhotos(view.steps.map((step) => step.photo));

  if (!view.trait) {
    writeWithLinks($("finish-text"), view.finish || "You can close this page.");
    showScreen("finished");
  } else if (view.trait !== announcedTrait) {
    $("part").textContent = `Part ${view.blocks_done + 1} of ${view.n_blocks}`;
    announceQuestion("pause");
  } else if (!(await showPhoto())) {
    return update("answer", { ...view.steps[0], score: null, response_time_ms: null });
  }
  takeInput({ canUndo: view.last });
}

/** Put the photo in its frame. Return false if it fails, and the rater skips it. */
async function showPhoto() {
  $("question").textContent = view.wording.question;
  drawScale(view.scores, view.wording);
  markScore("");
  $("frame").style.setProperty("--aspect", view.aspect);
  showScreen("rating");
  const image = await waitForPhoto(view.steps[0].photo);
  if (!image) return false;
  markScore(""); // The slider may have been touched while the frame was empty.
  $("frame").replaceChildren(image);
  $("announcement").textContent = `Photo ${$("count").textContent}`;
  return true;
}

/** Save a score, or null for a skip, whose first key or button went down at `time`. */
function answer(score, time) {
  typing = NOTHING_TYPED;
  if (isEarly(time)) return refuseEarlyInput();
  markScore(String(score ?? ""));
  const response_time_ms = Math.round(time - shownAt);
  const note = score === null ? "Skipped." : "";
  update("answer", { ...view.steps[0], score, response_time_ms }, note);
}

function confirmSlider(time) {
  if ($("confirm").value) answer(Number($("confirm").value), time);
}

function undo() {
  if (view.last) update("undo", view.last, "Undone. Rate this photo again.");
}

function onKey(event) {
  // A held Enter would press the focused button again and again.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (!view || !$("welcome").hidden || $("trouble").open) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [key, time] = [readKey(event, view.scores), event.timeStamp];
  const isPartOfNumber = /^[\d.-]$/.test(key);
  if (isPartOfNumber) event.preventDefault(); // Without NumLock, 4 is also an arrow.
  if (event.repeat) return;
  if (key === "u" && time >= shownAt && !$("footer").hidden) return undo();
  // While the first photo is on its way, a key may already be the start of a number.
  if ($("rating").hidden && time >= shownAt) return;
  if (key === "s") answer(null, time);
  else if (isPartOfNumber) type(key, time);
  else if (key === "Enter" && !event.target.matches("button")) pressEnter(time);
  else if (["Backspace", "Escape"].includes(key)) showTyping(NOTHING_TYPED);
}

function type(key, time) {
  $("question").focus(); // So that a spare Enter presses no button for the next photo.
  const canCount = !isEarly(typing.startedAt) && startsScore(view.scores, typing.text);
  if (!canCount && time - typing.lastAt > PAUSE_MS) typing = NOTHING_TYPED;
  const text = withKey(view.scores, typing.text, key);
  const startedAt = typing.startedAt ?? time;
  if (isComplete(view.scores, text) && !hasSlider(view.scores)) answer(Number(text), startedAt);
  else showTyping({ text, startedAt, lastAt: time });
}

function pressEnter(time) {
  if (hasSlider(view.scores)) confirmSlider(time);
  else if (isScore(view.scores, typing.text)) answer(Number(typing.text), typing.startedAt);
  typing = NOTHING_TYPED;
}

function showTyping(state) {
  typing = state;
  if (isEarly(typing.startedAt)) return refuseEarlyInput();
  markScore(isScore(view.scores, typing.text) ? typing.text : "");
  $("note").textContent = typing.text && keyHint(view.scores, typing.text);
}

document.addEventListener("keydown", onKey);
$("slider").addEventListener("input", () => {
  typing = NOTHING_TYPED;
  $("note").textContent = "";
});
$("welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  greet($("code").value.trim());
});
onClick("#agree", () => {
  introRead = study.intro_version;
  arrive(rater);
});
onClick("#begin, #continue", begin);
onClick("#scores button", (time, button) => answer(Number(button.value), time));
onClick("#confirm", confirmSlider);
onClick("#skip", (time) => answer(null, time));
onClick("#undo", undo);
onClick("[data-leaves]", leave);

arrive(history.state);
