// Talking to the daemon.
import { useCallback, useEffect, useState } from "./vendor/htm-preact.js";

async function request(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new Error("The device does not answer.");
  }
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  throw Object.assign(new Error(body.error ?? `Error ${response.status}`), { status: response.status });
}

export const get = (path) => request(`api/${path}`);

export const post = (url, body = {}) =>
  request(url, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const toast = (text, bad = false) => dispatchEvent(new CustomEvent("toast", { detail: { text, bad } }));

/** Carries out an action and says how it went. Resolves to whether it worked. */
export async function act(path, body, done) {
  try {
    await post(`actions/${path}`, body);
    if (done) toast(done);
    return true;
  } catch (error) {
    toast(error.message, true);
    return false;
  }
}

export const pictureUrl = (reading, box) => `api/readings/${reading}/picture.jpg${box ? `?box=${box}` : ""}`;

/** The answer at `path`, asked for again when `version` changes and, while the page is seen, `every` seconds. */
export function useApi(path, { every, version } = {}) {
  const [state, setState] = useState({});
  const [round, setRound] = useState(0);
  const reload = useCallback(() => setRound((n) => n + 1), []);
  useEffect(() => {
    if (!path) return;
    let wanted = true;
    let timer;
    const again = () => document.hidden || reload();
    get(path)
      .then((data) => wanted && setState({ data, path }))
      .catch((error) => wanted && setState((old) => ({ ...(old.path === path && old), error })))
      .finally(() => wanted && every && (timer = setTimeout(again, every * 1000)));
    if (every) document.addEventListener("visibilitychange", again);
    return () => {
      wanted = false;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", again);
    };
  }, [path, round, every, version]);
  return { data: path ? state.data : undefined, error: state.error, fresh: state.path === path, reload };
}
