// The settings, in the order of setting up. The daemon says which steps are done.
import { html } from "../vendor/htm-preact.js";
import { act, useApi } from "../shared/api.js";
import { Action, Question, Sheet } from "../shared/controls.js";
import { Card, Icon, Loaded, Meter } from "../shared/parts.js";
import { go, leave, linkTo } from "../shared/place.js";
import { Alerts } from "./alerts.js";
import { save } from "./fields.js";
import { Broker, Crop, Device, Place } from "./forms.js";
import { Sensors } from "./sensors.js";

const POLL_S = 2;
const FIRST_STEPS = ["place", "crop"];

const portName = (name) => `USB port ${name.match(/usb\w*-\d+:([\d.]+):/)?.[1] ?? name}`;

function Camera({ settings: { ports }, state, camera }) {
  const ids = state.cameras.map(({ id }) => id);
  const another = [...ids, ""].map((_, index) => `leaf-${index + 1}`).find((id) => !ids.includes(id));
  const use = (id, port) => () => save("settings", { cameras: { [id]: port } });
  return html`
    ${!ports.length && html`<p class="notice marginal">No microscope is plugged in. It shows here as soon as it is.</p>`}
    ${ports.map(({ name, camera: user }) => html`
      <div key=${name} class="stack">
        <p><b>${portName(name)}</b> <span class="quiet">${user ? `is ${user}` : "is free"}</span></p>
        ${!user && html`<div class="row even">
          <${Action} class="primary" done="It gave a picture" work=${use(camera.id, name)}>Use as ${camera.id}<//>
          <${Action} done="It gave a picture" work=${use(another, name)}>Add as ${another}<//>
        </div>`}
      </div>`)}
    ${ids.length > 1 && html`<button onClick=${() => go({ ask: "remove" }, { replace: true })}>Remove ${camera.id}</button>`}`;
}

const AtTheMicroscope = ({ camera }) => html`
  <div class="row even">
    <button class="primary" onClick=${() => (location.hash = linkTo("setup"))}>Open Set-up</button>
    <${Action} done="Taking a picture" work=${() => act("command", { action: "capture", camera: camera.id })}>Measure now<//>
  </div>`;

const STEPS = {
  camera: ["Camera", Camera],
  focus: ["Focus", AtTheMicroscope],
  scale: ["Scale", AtTheMicroscope],
  place: ["Place", Place],
  crop: ["Crop", Crop],
  broker: ["Broker", Broker],
  sensors: ["Sensors", Sensors],
  alerts: ["Alerts", Alerts],
  device: ["Name, schedule and limits", Device],
};

const Row = ({ name, done, text }) => html`
  <button class="step ${done ? "done" : ""}" aria-label=${STEPS[name][0]} onClick=${() => go({ ask: name })}>
    ${done != null && html`<i role="img" aria-label=${done ? "Done" : "To do"}>${done && "✓"}</i>`}
    <span><b>${STEPS[name][0]}</b><small>${text}</small></span><${Icon} name="on" />
  </button>`;

function Step({ name, guide: { steps, locked }, ...props }) {
  const settings = useApi("settings", { every: POLL_S });
  const [title, Body] = STEPS[name];
  const step = steps.find((each) => each.name === name);
  const next = step?.done && steps.slice(steps.indexOf(step)).find(({ done }) => !done);
  return html`
    <${Sheet} title=${title} onClose=${() => leave("ask")}>
      ${step && html`<p class="notice ${step.done ? "good" : ""}" role="status">${step.done && html`<b>Done</b>`}${step.text}</p>`}
      ${next && html`<button onClick=${() => go({ ask: next.name }, { replace: true })}>Next: ${STEPS[next.name][0]}</button>`}
      ${locked && Body !== AtTheMicroscope
        ? html`<p class="notice marginal">${locked}.</p>`
        : html`<${Loaded} answer=${{ ...settings, error: !settings.data && settings.error }}>${(data) => html`<${Body} key=${name} settings=${data} ...${props} />`}<//>`}
    <//>`;
}

export function Settings({ state, camera, place }) {
  const guide = useApi(`cameras/${camera.id}/guide`, { every: POLL_S });
  const done = guide.data?.steps.filter((step) => step.done).length;
  const steps = ({ steps }) => html`<${Meter} share=${done / steps.length} /><div>${steps.map((step) => html`<${Row} key=${step.name} ...${step} />`)}</div>`;
  return html`
    <div class="column">
      <${Card} title="Setting up" aside=${guide.data && html`<span class="quiet">${done} of ${guide.data.steps.length} done</span>`}>
        <${Loaded} answer=${guide}>${steps}<//>
      <//>
    </div>
    <div class="column">
      <${Card}><${Row} name="device" text="What the device is called, how often it measures, and how far advice may go." /><//>
    </div>
    ${guide.data && Object.hasOwn(STEPS, place.ask) && html`<${Step} name=${place.ask} guide=${guide.data} state=${state} camera=${camera} />`}
    ${place.ask === "remove" &&
    html`<${Question} title="Remove ${camera.id}?" submit="Remove it" done="Removed" onClose=${() => leave("ask")} work=${() => save("settings", { cameras: { [camera.id]: null } })}>
      <p>Its history is kept, but it takes no more pictures, and its settings leave the config.</p>
    <//>`}`;
}

/** For the other views, until the steps that every house needs are done. */
export function Unfinished({ camera }) {
  const { data } = useApi(`cameras/${camera.id}/guide`);
  if (!data || data.locked || data.steps.every(({ name, done }) => done || !FIRST_STEPS.includes(name))) return null;
  return html`<p class="notice wide">This device is not fully set up. <a href=${linkTo("settings")}>Continue setting up</a></p>`;
}
