/** Telling others how a place is right now. */
import { get, send } from "../core/api.js";
import { element, hint } from "../core/dom.js";
import { formatDuration, readable, titleOf } from "../core/format.js";
import { tell } from "../core/messages.js";
import { back } from "../core/router.js";
import { t } from "../core/text.js";
import { choice, field, form } from "../shared/forms.js";

const USUAL_KEYS = ["wait_minutes", "free_spaces"];
const LIFETIMES = [900, 3600, 14_400];

function typed(text) {
  const [word, number] = [text.trim().toLowerCase(), Number(text.replace(",", "."))];
  if ([t("yes"), t("no"), "yes", "no"].includes(word)) return word === t("yes") || word === "yes";
  return word && Number.isFinite(number) ? number : text.trim();
}

export default async function status(view) {
  const { properties: place } = await get(`resources/${view.id}`, {}, view.signal);
  const keys = [...new Set([...Object.keys(place.status), ...USUAL_KEYS])];
  const report = async ({ key, value, ttl }) => {
    const name = key.trim().toLowerCase().replace(/\s+/g, "_");
    const { ignored } = await send("POST", `resources/${view.id}/status`, {
      values: { [name]: typed(value) },
      ttl: Number(ttl),
    });
    if (ignored.length) throw new Error(t("A sensor reports that just now, so its value stands."));
    tell(t("Thank you. Your report is in."));
    back(`place/${view.id}`);
  };
  const what = field(t("What"), "key", { required: true, help: t("Such as wait minutes, free spaces or oat milk") });
  what.querySelector("input").setAttribute("list", "status-keys");
  view.show(
    titleOf(place),
    hint(t("Everyone who sees this place sees your report, without your name. A sensor's value comes first.")),
    form(
      [
        what,
        element(
          "datalist",
          { id: "status-keys" },
          keys.map((key) => element("option", { value: readable(key) })),
        ),
        field(t("Value"), "value", { required: true, help: t("A number, yes or no") }),
        choice(
          t("Show it for"),
          "ttl",
          LIFETIMES.map((seconds) => [seconds, formatDuration(seconds)]),
          LIFETIMES[0],
        ),
      ],
      t("Report"),
      report,
    ),
  );
}
