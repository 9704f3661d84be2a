// The place, the crop, the broker, and how the device measures and advises.
import { html } from "../vendor/htm-preact.js";
import { Amount, Choice, Settings, Switch, Text } from "./fields.js";

const LIGHTING = { sun: "The sun", sun_and_lamps: "The sun and lamps", lamps: "Lamps only" };
const INTERVALS = [1, 2, 5, 10, 15, 20, 30, 60];

const named = (names) => Object.fromEntries(names.map((name) => [name, name.replaceAll("_", " ")]));

export function Place({ settings: { values }, state }) {
  const ofThePhone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = named([values.timezone, ofThePhone, ...Intl.supportedValuesOf("timeZone")].filter(Boolean));
  return html`<${Settings} values=${values}>${(form) => html`
    <${Choice} form=${form} name="timezone" label="Time zone" options=${{ "": values.timezone ? "The device’s own" : `The device’s own (${state.zone})`, ...zones }} />
    <${Choice} form=${form} name="house.lighting" label="The crop is lit by" options=${LIGHTING}
      onChange=${(value) => form.set({ "house.lighting": value, ...(value === "sun" && { "house.photoperiod": null }) })} />
    ${form.now["house.lighting"] !== "lamps" && html`
      <div class="row even">
        <${Amount} form=${form} name="house.latitude" label="Degrees north" min="-90" max="90" placeholder="52.0" />
        <${Amount} form=${form} name="house.longitude" label="Degrees east" min="-180" max="180" placeholder="4.5" />
      </div>
      <p class="quiet">Hold a finger on your house in a map app to see both numbers. South and west are negative.</p>`}
    ${form.now["house.lighting"] !== "sun" && html`<${Text} form=${form} name="house.photoperiod" label="The lamps are on" placeholder="06:00-22:00" />`}
    <${Switch} form=${form} name="house.co2_enriched" label="CO2 is dosed" />`}<//>`;
}

export function Crop({ settings: { values, crops } }) {
  const preset = (name) => Object.entries(crops.find((crop) => crop.name === name) ?? { name }).map(([key, value]) => [`crop.${key}`, value]);
  return html`<${Settings} values=${values} always=${["crop.name"]}>${(form) => html`
    <${Choice} form=${form} name="crop.name" label="Crop" options=${named([values["crop.name"], ...crops.map(({ name }) => name)])}
      onChange=${(name) => form.set(Object.fromEntries(preset(name)))} />
    ${!form.now["crop.cam"] && html`
      <${Amount} form=${form} name="crop.min_vpd_kpa" label="Never make the air wetter than this VPD, in kPa" />
      <${Amount} form=${form} name="crop.dry_vpd_kpa" label="A first guess of the VPD that closes stomata, in kPa" />
      <${Amount} form=${form} name="crop.hot_c" label="Advise cooling above, in °C" />
      <p class="quiet">These numbers are estimates. Watch the advice for some days before you let it steer.</p>`}`}<//>`;
}

export function Broker({ settings: { values } }) {
  const amend = (body, { password }) => ({ ...body, broker_password: password || null });
  return html`<${Settings} values=${values} submit="Connect and save" always=${["mqtt.host"]} amend=${amend}>${(form) => html`
    <${Text} form=${form} name="mqtt.host" label="The broker’s name or address" required />
    <${Amount} form=${form} name="mqtt.port" label="Port" step="1" placeholder=${form.now["mqtt.tls"] ? 8883 : 1883} />
    <${Text} form=${form} name="mqtt.username" label="User name, if it asks for one" />
    ${form.now["mqtt.username"] && html`<label>Password <input name="password" type="password" autocomplete="new-password" placeholder="Unchanged" /></label>`}
    <${Choice} form=${form} name="mqtt.protocol" label="MQTT version" options=${named(["5", "3.1.1"])} />
    <${Switch} form=${form} name="mqtt.tls" label="Encrypt with TLS" />
    <${Switch} form=${form} name="mqtt.home_assistant" label="Show this device in Home Assistant" />`}<//>`;
}

export function Device({ settings: { values } }) {
  const every = values["schedule.every"];
  const intervals = { [every ?? ""]: every ?? "By the config’s cron line", ...Object.fromEntries(INTERVALS.map((count) => [`${count}m`, `Every ${count} min`])) };
  return html`<${Settings} values=${values}>${(form) => html`
    <${Text} form=${form} name="device_id" label="This device’s name, in letters, digits and dashes" required />
    ${form.now.device_id !== values.device_id && html`<p class="notice marginal">Its MQTT topics change with the name. Change it in your controller and the broker’s access rules too.</p>`}
    <${Choice} form=${form} name="schedule.every" label="Take a picture" options=${intervals} />
    <p class="quiet">Advice never asks for more than these. A limit of 0 turns that kind of advice off.</p>
    <${Amount} form=${form} name="advice.max_humidity_pct" label="More humidity, in points" />
    <${Amount} form=${form} name="advice.max_cooling_c" label="Cooling, in °C" />
    <${Amount} form=${form} name="advice.max_shade_pct" label="Shade, in %" />
    <${Amount} form=${form} name="advice.max_lamp_pct" label="More lamp light, in %" />`}<//>`;
}
