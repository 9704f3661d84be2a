// Where the grower is, kept in the address, as in #history?camera=leaf-1&day=2027-06-01. Back and reload keep it.
import { useEffect, useState } from "../vendor/htm-preact.js";

function here() {
  const [view, query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query)), view };
}

function address({ view, ...rest }) {
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => value != null)));
  return `#${view}${query && "?"}${query}`;
}

/** The start of another view, on the same camera. */
export const linkTo = (view, more) => address({ view, camera: here().camera, ...more });

/** A null removes its key. With `replace`, Back does not stop here. */
export function go(changes, { replace } = {}) {
  history[replace ? "replaceState" : "pushState"](replace ? history.state : { ours: true }, "", address({ ...here(), ...changes }));
  dispatchEvent(new Event("hashchange"));
}

/** Closes what `go` opened as Back would, but never leaves the page. */
export function leave(...keys) {
  if (!(keys[0] in here())) return;
  const ours = history.state?.ours;
  go(Object.fromEntries(keys.map((key) => [key, null])), { replace: true });
  if (ours) history.back();
}

export function usePlace() {
  const [place, setPlace] = useState(here);
  useEffect(() => {
    const moved = () => setPlace(here());
    const events = ["hashchange", "popstate"];
    events.forEach((name) => addEventListener(name, moved));
    moved();
    return () => events.forEach((name) => removeEventListener(name, moved));
  }, []);
  return place;
}
