/** Where alerts are sent. */
import { getAll, send } from "../core/api.js";
import { buttons, heading, hint } from "../core/dom.js";
import { formatAge } from "../core/format.js";
import { button, notice, roundButton, tell } from "../core/messages.js";
import { refresh } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { t } from "../core/text.js";
import { alertTabs } from "../shared/alert-tabs.js";
import { check, field, folded, form, toggle } from "../shared/forms.js";
import { copyable } from "../shared/links.js";
import { obstacle, pushChannel, turnOffPush, turnOnPush } from "../shared/push.js";

const TYPES = {
  push: ["smartphone", t("Another browser")],
  webhook: ["webhook", t("Webhook")],
  ntfy: ["bell", "ntfy"],
};
const OUTCOME_AFTER_MS = 3000;

function health({ last_error, last_error_at, last_success_at }) {
  if (last_error && !(last_success_at > last_error_at)) return `${formatAge(last_error_at)}: ${last_error}`;
  return last_success_at ? t("Last delivered {age}", { age: formatAge(last_success_at) }) : t("Nothing sent yet");
}

export default async function channels(view, secret = null) {
  const all = await getAll("channels", {}, view.signal);
  const own = all.find(({ id }) => id === pushChannel.value);
  const test = async ({ id }) => {
    await send("POST", `channels/${id}/test`);
    tell(t("A test is on its way."));
    const isTyping = () => document.querySelector("#view details[open]");
    setTimeout(() => view.signal.aborted || isTyping() || channels(view, secret).catch(() => {}), OUTCOME_AFTER_MS);
  };
  const setPush = async (isOn) => {
    await (isOn ? turnOnPush() : turnOffPush());
    refresh();
  };
  const add = async (fields) => channels(view, (await send("POST", "channels", fields)).secret);
  const channelRow = (channel) =>
    row({
      symbol: TYPES[channel.type][0],
      title: TYPES[channel.type][1],
      details: [channel.type === "push" ? new URL(channel.url).host : channel.url, health(channel)],
      controls: [
        roundButton("send", t("Send a test"), () => test(channel)),
        roundButton(
          "trash-2",
          t("Remove"),
          () => confirm(t("Stop sending alerts there?")) && send("DELETE", `channels/${channel.id}`).then(refresh),
        ),
      ],
    });
  const address = (placeholder) => field(t("Address"), "url", { type: "url", required: true, placeholder });

  view.show(
    t("Alerts"),
    alertTabs(),
    obstacle() ? notice("bell-off", obstacle()) : toggle(t("Notifications on this phone"), Boolean(own), setPush),
    own
      ? [hint(health(own)), buttons(button(t("Send a test"), () => test(own), { symbol: "send" }))]
      : !obstacle() && hint(t("They arrive even while the app is closed.")),
    heading(t("Other channels")),
    secret && notice("key-round", t("This signs the webhook's requests. Copy it now."), copyable(t("Secret"), secret)),
    list(t("Other channels"), all.filter((channel) => channel !== own).map(channelRow)),
    folded(
      t("Add an ntfy topic"),
      form(
        [
          address("https://ntfy.sh/…"),
          field(t("Token, if it is protected"), "token", { autocomplete: "off" }),
          check(t("Link to each place's position"), "coordinates", false),
        ],
        t("Add"),
        ({ url, token, coordinates }) =>
          add({ type: "ntfy", url, token: token || undefined, coordinates: Boolean(coordinates) }),
      ),
    ),
    folded(
      t("Add a webhook"),
      form(address("https://…"), t("Add"), ({ url }) => add({ type: "webhook", url })),
    ),
  );
}
