// Talking to the daemon. Every request has a deadline, and is sent again while it gets no answer.
import { useLayoutEffect, useState } from "../vendor/htm-preact.js";

const DEADLINE_S = 10;
const RETRY_S = 2;
const PATIENCE_S = 20;
const SILENCE = "The device does not answer.";
// From a proxy, or from a daemon that is still at work on the same action.
const NO_ANSWER = [425, 502, 504];

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
export const toast = (text, bad = false) => dispatchEvent(new CustomEvent("toast", { detail: { text, bad } }));

/** An error has a `status` only if the daemon answered. */
async function request(url, { deadline = DEADLINE_S, read = (response) => response.json(), ...options } = {}) {
  let response, body;
  try {
    response = await fetch(url, { ...options, signal: AbortSignal.timeout(1000 * deadline) });
    if (response.ok) return await read(response);
    body = await response.json().catch(() => ({}));
  } catch {
    throw new Error(SILENCE);
  }
  if (NO_ANSWER.includes(response.status)) throw new Error(SILENCE);
  const message = body.error ?? `The device failed with error ${response.status}`;
  throw Object.assign(new Error(message.replace(/\.?$/, ".")), { status: response.status });
}

/** Tries for `patience` seconds. The key lets the daemon carry it out only once. */
export async function post(url, body = {}, { patience = PATIENCE_S, deadline } = {}) {
  const headers = { "Content-Type": "application/json", "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
  const giveUpAt = Date.now() + 1000 * patience;
  for (;;) {
    try {
      return await request(url, { method: "POST", headers, body: JSON.stringify(body), deadline });
    } catch (error) {
      if (error.status) throw error;
      if (Date.now() >= giveUpAt) throw new Error(`${SILENCE} This may not have been done. Check, and try again.`);
    }
    await sleep(RETRY_S);
  }
}

const shown = new Set();

/** Asks again for all that is on the screen. */
export const refresh = () => Promise.all([...shown].map((load) => load()));

/** Carries out an action, and resolves when the screen shows its result. */
export async function act(path, body, options) {
  await post(`actions/${path}`, body, options);
  await refresh();
}

/** Saves a file without leaving the page, which a failed link would. */
export async function download(path) {
  const read = async (response) => [await response.blob(), response.headers.get("Content-Disposition")];
  const [file, disposition] = await request(`api/${path}`, { read, deadline: 300 });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: disposition.split("filename=")[1] });
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

export const pictureUrl = (reading, box) => `api/readings/${reading}/picture.jpg${box ? `?box=${box}` : ""}`;

/**
 * The answer at `path`: `data`, when it was `received`, and any `error` since. While a new path loads, the data of the
 * old one stays, and is `stale`. It is asked for again after a failure or an action, when `version` changes, and `every`
 * so many seconds while the page is seen. What is `fixed` does not change under the grower's hands after an action.
 */
export function useApi(path, { every, version, fixed } = {}) {
  const [answer, setAnswer] = useState({});
  // Before the next paint, since one answer often leads to the next request.
  useLayoutEffect(() => {
    if (!path) return;
    let [asked, heard, wait, timer] = [0, 0, every];
    async function load() {
      const turn = ++asked;
      clearTimeout(timer);
      const { data, error } = await request(`api/${path}`).then((data) => ({ data }), (error) => ({ error }));
      if (turn < heard) return;
      heard = turn;
      setAnswer((old) => (error ? { ...(old.path === path && old), path, error } : { path, data, received: Date.now() }));
      wait = error && !(error.status < 500) ? RETRY_S : every;
      if (wait && turn === asked) timer = setTimeout(again, 1000 * wait);
    }
    const again = () => wait && !document.hidden && load();
    load();
    if (!fixed) shown.add(load);
    document.addEventListener("visibilitychange", again);
    return () => {
      heard = Infinity;
      clearTimeout(timer);
      shown.delete(load);
      document.removeEventListener("visibilitychange", again);
    };
  }, [path, every, version]);
  return !path ? {} : answer.path === path ? answer : { data: answer.data, stale: true };
}
