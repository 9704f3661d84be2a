// Focusing, the scale, and the leaf.
import { html, useEffect, useState } from "./vendor/htm-preact.js";
import { act, post, toast } from "./api.js";
import { Picture } from "./frame.js";
import { Card, Empty, Facts, Sheet, submitted } from "./parts.js";

const PAUSE_MS = 150;
const LEVELS = { good: "Good", marginal: "Marginal", poor: "Not yet" };

/** Asks for frame after frame while it is on and the page is seen. Unasked, the daemon puts the lamp out. */
function usePreview(camera) {
  const [on, setOn] = useState(false);
  const [view, setView] = useState({});
  const look = (options) => post(`actions/cameras/${camera.id}/preview`, options);
  useEffect(() => {
    if (!on) return;
    let wanted = true;
    (async () => {
      for (let begin = true, peak = 0; wanted && !document.hidden; begin = false) {
        try {
          const frame = await look({ begin });
          peak = Math.max(peak, frame.focus);
          if (wanted) setView({ frame, peak });
        } catch (error) {
          setView((old) => ({ ...old, problem: error.message }));
          if (error.status !== 409) break;
          await new Promise((resolve) => setTimeout(resolve, 1500));
        }
        await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      }
      if (wanted) setOn(false);
      else post("actions/end-preview").catch(() => {});
    })();
    return () => (wanted = false);
  }, [on]);
  return { ...view, on, setOn, look, show: (frame) => setView({ frame, peak: frame.focus }) };
}

function Focus({ preview, camera, points, onTap }) {
  const { frame, peak, problem, on } = preview;
  const dot = frame && frame.size[0] / 110;
  return html`
    <${Card} name="shot">
      ${frame
        ? html`<${Picture} url=${frame.picture} size=${frame.size} stomata=${points ? [] : frame.stomata} onTap=${onTap}>
            ${points?.length === 2 && html`<polyline class="ruler" points=${points.join(" ")} />`}
            ${points?.map(([x, y]) => html`<circle class="ruler" cx=${x} cy=${y} r=${dot} />`)}
          <//>`
        : html`<${Empty} title=${on ? "Opening the camera…" : "Aim and focus"}>
            Put the underside of a leaf under the microscope. Turn the focus until the score peaks.
          <//>`}
      <div class="stack inset">
        ${problem && html`<p class="notice poor" role="alert">${problem}</p>`}
        ${frame &&
        html`
          <div class="headline">
            <p class="figure focus">${frame.focus.toFixed(1)}<small>focus</small></p>
            <p class="quiet">Best so far ${peak.toFixed(1)}</p>
          </div>
          <div class="meter"><i style=${{ width: `${(100 * frame.focus) / (peak || 1)}%` }}></i></div>
          <p class="notice verdict ${frame.verdict.level}"><b>${LEVELS[frame.verdict.level]}</b>${frame.verdict.text}</p>`}
        <button class=${on ? "" : "primary"} onClick=${() => preview.setOn(!on)}>${on ? "Stop preview" : "Start preview"}</button>
        <p class="quiet">Scheduled pictures still go first.${camera.lamp && " The lamp goes off when you leave, or after five minutes."}</p>
      </div>
    <//>`;
}

function Scale({ preview, camera, points, setPoints, refresh }) {
  const [pitch, setPitch] = useState();
  const pixels = points?.length === 2 ? Math.hypot(points[0][0] - points[1][0], points[0][1] - points[1][1]) : pitch;
  const reset = () => (setPitch(), setPoints());

  async function still(ruler) {
    preview.setOn(false);
    reset();
    try {
      const frame = await preview.look({ begin: true, ruler });
      preview.show(frame);
      if (!ruler) return setPoints([]), scrollTo({ top: 0, behavior: "smooth" });
      setPitch(frame.pitch_px);
      if (!frame.pitch_px) toast("No ticks were found. Focus on the micrometer, or use two taps.", true);
    } catch (error) {
      toast(error.message, true);
    }
  }
  async function save(um_per_px) {
    if (await act(`cameras/${camera.id}/scale`, { um_per_px }, "Scale saved")) reset(), refresh();
  }
  const scale = camera.um_per_px;
  const rows = [
    ["Scale", scale ? `${scale} µm per pixel` : "Not set"],
    ["Stoma length", preview.frame?.stoma_px && `${Math.round(preview.frame.stoma_px)} px${scale ? `, ${Math.round(preview.frame.stoma_px * scale)} µm` : ""}`],
  ];
  return html`
    <${Card} title="Scale">
      <${Facts} rows=${rows} />
      ${pixels
        ? html`<form class="stack" onSubmit=${submitted(({ um }) => save(+(um / pixels).toPrecision(4)))}>
            <label>
              ${pitch ? "Neighbouring ticks" : "The two points"} are ${pixels.toFixed(1)} pixels apart. How many µm is that?
              <input name="um" type="number" inputmode="decimal" step="any" min="0.1" required placeholder=${pitch ? "Usually 10" : "1 mm is 1000"} />
            </label>
            <div class="row even"><button type="button" onClick=${reset}>Cancel</button><button class="primary">Save scale</button></div>
          </form>`
        : points
          ? html`<p class="notice">Tap the ${points.length ? "other" : "first"} end of a known length on the picture.</p>
              <button onClick=${reset}>Cancel</button>`
          : html`<p class="quiet">Focus on a stage micrometer or a ruler, at the zoom that you use for the leaf. A new scale begins a new series.</p>
              <div class="row even">
                <button onClick=${() => still(true)}>Find the ticks</button>
                <button onClick=${() => still(false)}>Use two taps</button>
              </div>`}
    <//>`;
}

function Leaf({ state, camera, refresh }) {
  const [asking, ask] = useState(false);
  const paused = state.health.paused.includes(camera.id);
  const command = (action, done) => (ask(false), act("command", { action, camera: camera.id }, done).then(refresh));
  return html`
    <${Card} title="Leaf">
      <p class="quiet">Pause while you work on the microscope. Say when it looks at another leaf.</p>
      <div class="row even">
        <button class=${paused ? "primary" : ""} onClick=${() => command(paused ? "resume" : "pause")}>${paused ? "Resume" : "Pause"}</button>
        <button onClick=${() => ask(true)}>Leaf changed</button>
      </div>
      ${asking &&
      html`<${Sheet} title="A new leaf on ${camera.id}?" onClose=${() => ask(false)}>
        <p>A new series begins, and advice waits until it has learnt this leaf’s baseline.</p>
        <button class="primary" onClick=${() => command("leaf_changed", "A new series has begun")}>Begin a new series</button>
      <//>`}
    <//>`;
}

export function Setup(props) {
  const preview = usePreview(props.camera);
  const [points, setPoints] = useState();
  const tap = points && ((point) => setPoints([...points.slice(-1), point]));
  return html`
    <div class="column"><${Focus} preview=${preview} camera=${props.camera} points=${points} onTap=${tap} /></div>
    <div class="column">
      <${Scale} ...${props} preview=${preview} points=${points} setPoints=${setPoints} />
      <${Leaf} ...${props} />
    </div>`;
}
