// The period's events, and the grower's notes among them.
import { html, useState } from "../vendor/htm-preact.js";
import { act } from "../shared/api.js";
import { Action, Form, Question } from "../shared/controls.js";
import { Card } from "../shared/parts.js";
import { go, leave } from "../shared/place.js";
import { counted, dateTime, describe, localTime, markOf } from "../shared/words.js";

const FEW = 6;

const Text = ({ text }) => html`<input name="text" maxlength="500" required placeholder="Watered, sprayed…" aria-label="Note" defaultValue=${text} />`;
const When = ({ at }) => html`<input name="at" type="datetime-local" required aria-label="When it happened" defaultValue=${at} />`;

function EditNote({ note }) {
  const [path, at, close] = [`notes/${note.seq}`, localTime(note.at), () => leave("note")];
  const remove = html`<${Action} work=${() => act(`${path}/delete`).then(close)} done="Note deleted">Delete note<//>`;
  const save = (fields) => act(path, { text: fields.text, at: fields.at === at ? null : fields.at });
  return html`
    <${Question} title="Edit note" submit="Save note" done="Note saved" beside=${remove} work=${save} onClose=${close}>
      <${Text} text=${note.text} /><${When} at=${at} />
    <//>`;
}

/** `at` is the local time that a new note is offered, or nothing for now. */
export function Events({ history, camera, place, at }) {
  const [all, showAll] = useState(false);
  const events = history?.events ?? [];
  const edited = events.find(({ seq, kind }) => kind === "note" && String(seq) === place.note);
  async function add(fields, form) {
    await act(`cameras/${camera.id}/note`, fields);
    if (form.elements.text.value === fields.text) form.elements.text.value = "";
  }
  function item(event) {
    const [title, text] = describe(event);
    return html`<li key=${event.seq} style=${{ "--tone": `var(--${markOf(event) ?? "unreadable"})` }}>
      <b>${title}</b><time>${dateTime(event.at)}</time>
      ${text && html`<p>${text}</p>`}
      ${event.kind === "note" && html`<button class="link" onClick=${() => go({ note: event.seq })}>Edit</button>`}
    </li>`;
  }
  return html`
    <${Card} name="late" title="Events">
      <${Form} submit="Add note" done="Note saved" work=${add}><${Text} text="" />${at && html`<${When} key=${at} at=${at} />`}<//>
      <ol class="events">${events.slice(0, all ? undefined : FEW).map(item)}</ol>
      ${!all && events.length > FEW && html`<button onClick=${() => showAll(true)}>Show ${events.length - FEW} more</button>`}
      ${history?.events_left_out > 0 &&
      html`<p class="quiet">This list leaves out ${counted(history.events_left_out, "more event")}. Choose a shorter period, or save them all as CSV.</p>`}
      ${edited && html`<${EditNote} note=${edited} />`}
    <//>`;
}
