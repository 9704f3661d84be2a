// Focusing, the scale, and the leaf.
import { html, useState } from "../vendor/htm-preact.js";
import { act } from "../shared/api.js";
import { Action, Question } from "../shared/controls.js";
import { Card } from "../shared/parts.js";
import { go, leave } from "../shared/place.js";
import { Focus } from "./preview.js";
import { Scale } from "./scale.js";

function Leaf({ camera, place }) {
  const paused = camera.condition === "paused";
  const command = (action) => () => act("command", { action, camera: camera.id });
  return html`
    <${Card} title="Leaf under ${camera.id}">
      <p class="quiet">Pause while you work on the microscope. Say when it looks at another leaf.</p>
      <div class="row even">
        <${Action} class=${paused ? "primary" : ""} work=${command(paused ? "resume" : "pause")}>${paused ? "Resume" : "Pause"}<//>
        <button onClick=${() => go({ ask: "leaf" })}>Leaf changed</button>
      </div>
      ${place.ask === "leaf" &&
      html`<${Question} title="A new leaf under ${camera.id}?" submit="It is a new leaf" done="The new leaf is noted" work=${command("leaf_changed")} onClose=${() => leave("ask")}>
        <p>Its readings will not be compared with the old leaf’s. Advice waits until it has learnt how far this leaf opens, so leave the microscope still.</p>
      <//>`}
    <//>`;
}

export function Setup(props) {
  const [previewing, setPreviewing] = useState(false);
  return html`
    <div class="column"><${Focus} ...${props} on=${previewing} setOn=${setPreviewing} /></div>
    <div class="column">
      <${Scale} ...${props} stopPreview=${() => setPreviewing(false)} />
      <${Leaf} ...${props} />
    </div>`;
}
