// Changes to labels on their way to the daemon. They go in order, and wait for as long as it does not answer.
import { useEffect, useState } from "../vendor/htm-preact.js";
import { post, refresh, sleep, toast } from "../shared/api.js";

let unsaved = [];
let sending = Promise.resolve();
const watchers = new Set();

function setUnsaved(changes) {
  unsaved = changes;
  watchers.forEach((tell) => tell(changes));
}

/** Each has a `reading`, its `marks`, and perhaps `exhaustive`. */
export function useUnsaved() {
  const [, tell] = useState();
  useEffect(() => (watchers.add(tell), () => watchers.delete(tell)), []);
  return unsaved;
}

async function send(reading, body) {
  try {
    await post(`actions/readings/${reading}/marks`, body, { patience: Infinity });
    return true;
  } catch (error) {
    if ([401, 503].includes(error.status)) return sleep(2).then(() => send(reading, body));
    toast(`Not saved. ${error.message}`, true);
    return false;
  }
}

/** Resolves to whether the daemon took it. A change counts as unsaved until the screen has the daemon's own answer. */
export function saveLabels(reading, marks, exhaustive) {
  const change = { reading, marks, exhaustive };
  setUnsaved([...unsaved, change]);
  const sent = (sending = sending.then(() => send(reading, { marks, exhaustive })));
  sent.then(async () => {
    if (sending !== sent) return;
    const delivered = unsaved;
    await refresh();
    setUnsaved(unsaved.filter((each) => !delivered.includes(each)));
  });
  return sent;
}

addEventListener("beforeunload", (event) => unsaved.length && event.preventDefault());
