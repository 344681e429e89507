// Requests to the server, and what the rater is told when they are slow or fail.

const SLOW_MS = 700;
const TIMEOUT_MS = 15000;
const UNREACHABLE = "The study cannot be reached. Check your connection.";

const $ = (id) => document.getElementById(id);

/** Wait for a promise, and show the text if that takes long enough to notice. */
export function whileSaying(text, promise) {
  const timer = setTimeout(() => ($("busy").textContent = text), SLOW_MS);
  return promise.finally(() => {
    clearTimeout(timer);
    $("busy").textContent = "";
  });
}

/** Tell the rater of a failure, and resolve to "retry" or "skip". */
export function askToRetry(title, text, { canSkip = false } = {}) {
  $("trouble-title").textContent = title;
  $("trouble-text").textContent = text;
  $("give-up").hidden = !canSkip;
  $("trouble").returnValue = "retry";
  $("trouble").showModal();
  return new Promise((resolve) => {
    $("trouble").onclose = () => resolve($("trouble").returnValue);
  });
}

/** Resolve to `{ reply }`, or to `{ fault, status }` with a message for the rater. */
export async function post(action, fields) {
  try {
    const response = await fetch(action, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(fields),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.ok) return { reply: await response.json() };
    // Our messages are plain text. A proxy sends a web page when the server is down.
    const isOurs = response.headers.get("Content-Type").startsWith("text/plain");
    return { fault: isOurs ? await response.text() : UNREACHABLE, status: response.status };
  } catch {
    return { fault: UNREACHABLE };
  }
}

/** Send a request until it arrives. The server counts a repeated request once. */
export async function send(action, fields = {}) {
  const isChange = action === "answer" || action === "undo";
  for (;;) {
    const request = post(action, fields);
    const { reply, fault } = await whileSaying(isChange ? "Saving…" : "Loading…", request);
    if (reply) return reply;
    await askToRetry(isChange ? "That is not saved yet" : "The study did not load", fault);
  }
}
