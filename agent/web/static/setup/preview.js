// Live frames, for aiming and focusing.
import { html, useEffect, useState } from "../vendor/htm-preact.js";
import { post, sleep } from "../shared/api.js";
import { useSettled } from "../shared/controls.js";
import { Card, Empty, Meter } from "../shared/parts.js";
import { Legend, Picture, asRead } from "../shared/picture.js";

const PAUSE_S = 0.15;
const QUEUE_S = 50; // a capture goes first
const LEVELS = { good: "Good", marginal: "Marginal", poor: "Not yet" };

export const look = (camera, options) => post(`actions/cameras/${camera.id}/preview`, options, { deadline: QUEUE_S, patience: 5 });

/** Asks for frame after frame, and ends when it is no longer shown or seen. Unasked, the daemon puts the lamp out. */
function Live({ camera, offline, onEnd }) {
  const [{ frame, peak }, show] = useState({});
  useEffect(() => {
    let wanted = true;
    (async () => {
      try {
        for (let begin = true, peak = 0; wanted && !document.hidden; begin = false) {
          const frame = await look(camera, { begin });
          show({ frame, peak: (peak = Math.max(peak, frame.focus)) });
          await sleep(PAUSE_S);
        }
        if (wanted) onEnd();
        post(`actions/cameras/${camera.id}/end-preview`, {}, { patience: 0 }).catch(() => {});
      } catch (error) {
        if (wanted) onEnd(error.status ? error.message : "The device does not answer, so the preview has stopped.");
      }
    })();
    return () => (wanted = false);
  }, []);
  if (!frame || offline) return html`<${Empty} title=${offline ? "No live picture" : "Opening the camera…"} />`;
  const stomata = asRead(frame.stomata, frame.status);
  const length = frame.stoma_px && frame.status === "ok" && `Stomata are ${Math.round(frame.stoma_px)} px${camera.um_per_px ? `, or ${Math.round(frame.stoma_px * camera.um_per_px)} µm,` : ""} long.`;
  return html`
    <${Picture} url=${frame.picture} size=${frame.size} stomata=${stomata} />
    <div class="stack inset">
      <div class="headline">
        <p class="figure focus">${frame.focus?.toFixed(1) ?? "–"}<small>focus</small></p>
        ${peak > 0 && html`<p class="quiet">Best so far ${peak.toFixed(1)}</p>`}
      </div>
      <${Meter} share=${frame.focus / (peak || 1)} />
      <p class="notice verdict ${frame.verdict.level}"><b>${LEVELS[frame.verdict.level]}</b>${frame.verdict.text} ${length}</p>
      <${Legend} stomata=${stomata} />
    </div>`;
}

export function Focus({ state, camera, on, setOn }) {
  const [problem, setProblem] = useState();
  const settled = useSettled(on);
  const end = (why) => (setProblem(why), setOn(false));
  return html`
    <${Card} name="shot">
      <header class="inset">
        <h2>Focus ${camera.id}</h2>
        <button class=${on ? "" : "primary"} disabled=${!settled} onClick=${() => (setProblem(), setOn(!on))}>${on ? "Stop preview" : "Start preview"}</button>
      </header>
      ${on
        ? html`<${Live} camera=${camera} offline=${state.offline} onEnd=${end} />`
        : html`<${Empty} title="Aim and focus">Put the underside of a leaf under the microscope. Turn the focus until the score peaks.<//>`}
      <div class="stack inset">
        ${problem && html`<p class="notice poor" role="alert">${problem}</p>`}
        <p class="quiet">Scheduled pictures still go first.${camera.lamp && " The lamp goes off when you leave, or after five minutes."}</p>
      </div>
    <//>`;
}
