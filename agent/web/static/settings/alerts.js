// Where alerts go. An address holds a secret, so it is never shown again.
import { html, useState } from "../vendor/htm-preact.js";
import { act } from "../shared/api.js";
import { Action, Form } from "../shared/controls.js";
import { Segments } from "../shared/parts.js";
import { Settings, Text, save } from "./fields.js";

const SERVICES = { ntfy: "ntfy", telegram: "Telegram", mail: "E-mail", other: "Other" };

const Field = ({ label, ...rest }) => html`<label>${label}<input required autocapitalize="none" autocomplete="off" spellcheck=${false} ...${rest} /></label>`;
const randomTopic = () => `stomata-${[...crypto.getRandomValues(new Uint8Array(14))].map((byte) => "abcdefghjkmnpqrstuvwxyz23456789"[byte % 31]).join("")}`;
const part = (text) => encodeURIComponent(text.trim());

const ADDRESS = {
  ntfy: ({ topic }) => `ntfys://ntfy.sh/${part(topic)}`,
  telegram: ({ token, chat }) => `tgram://${token.trim()}/${part(chat)}`,
  mail: ({ to, smtp, user, pass }) => `mailtos://${smtp.trim()}?user=${part(user)}&pass=${encodeURIComponent(pass)}&from=${part(user.includes("@") ? user : to)}&to=${part(to)}`,
  other: ({ url }) => url,
};

function NewAddress() {
  const [service, setService] = useState("ntfy");
  const [topic] = useState(randomTopic);
  const fields = {
    ntfy: html`
      <p class="quiet">Install the ntfy app, and subscribe to this topic in it first. Messages pass through ntfy.sh, and whoever knows the topic can read them.</p>
      <${Field} label="Topic" name="topic" defaultValue=${topic} />`,
    telegram: html`<${Field} label="Your bot’s token, from @BotFather" name="token" type="password" /><${Field} label="Chat id" name="chat" />`,
    mail: html`
      <${Field} label="Send to" name="to" type="email" /><${Field} label="Outgoing mail server" name="smtp" />
      <${Field} label="User name there" name="user" /><${Field} label="Password there" name="pass" type="password" />`,
    other: html`<${Field} label="Apprise address, such as jsons://example.org/hook" name="url" />`,
  };
  const work = (typed, form) => save("addresses", { url: ADDRESS[service](typed) }).then(() => form.reset());
  return html`
    <${Segments} label="Service" options=${SERVICES} value=${service} onChange=${setService} />
    <${Form} key=${service} submit="Send a message and add" done="The message was delivered" work=${work}>${fields[service]}<//>`;
}

export const Alerts = ({ settings: { channels, values } }) => html`
  ${channels.map(({ id, name, problem, waiting }) => html`
    <div key=${id} class="row spread">
      <p>${name} <span class="quiet">${problem ?? (waiting > 0 && `${waiting} waiting`)}</span></p>
      <${Action} aria-label="Remove ${name}" done="Removed" work=${() => act(`addresses/${id}/delete`)}>Remove<//>
    </div>`)}
  ${channels.length > 0 && html`
    <${Action} done="A test is on its way" work=${() => act("command", { action: "test_alert" })}>Send a test<//>
    <${Settings} values=${values} submit="Save the time">
      ${(form) => html`<${Text} form=${form} name="notify.daily_report" type="time" label="Send yesterday’s report at (leave it empty for none)" />`}
    <//>`}
  <${NewAddress} />`;
