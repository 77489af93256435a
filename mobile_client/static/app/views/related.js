/** What is nearby and goes with a page that was shared or pasted. The page is in the history's state, not the link. */
import { send } from "../core/api.js";
import { element, hint } from "../core/dom.js";
import { announce, button, notice } from "../core/messages.js";
import { asParameters, locate, mayLocate, me, origin } from "../core/position.js";
import { go, refresh } from "../core/router.js";
import { stage } from "../core/stage.js";
import { display, t } from "../core/text.js";
import { frameResults, resultList } from "../search/list.js";
import { choice, field, folded, form } from "../shared/forms.js";
import { reasonOf, summaryOf, verdictOn } from "../shared/suggestions.js";

const LONGEST_TITLE = 300; // what comes with an address and is no longer than this only introduces the page
const MOST_CHARACTERS = 12_000;
const POSITION_WAIT_MS = 3000;

/** The last answer, for coming back from a result. */
let last = {};

/** Android puts the address in the text, often after the title. */
function pageFrom({ url, title, text }) {
  const all = [title, text].filter(Boolean).join("\n");
  const bare = all.trim().match(/^[\w-]+(\.[\w-]+)*\.[a-z]{2,}(\/\S*)?$/i)?.[0];
  const written = all.match(/https?:\/\/[^\s<>"]*[^\s<>".,;:!?]/i)?.[0];
  const address = /^https?:/i.test(url ?? "") ? url : (written ?? (bare ? `https://${bare}` : ""));
  const rest = (bare ? "" : all).replaceAll(address, "").trim().slice(0, MOST_CHARACTERS).toWellFormed();
  if (address && rest.length <= LONGEST_TITLE)
    return { url: address, title: [...new Set(rest.split(/\s*\n\s*/))].join(" ") };
  return { url: address, text: rest };
}

/** The service worker leaves it there. */
async function takeShare() {
  const share = await globalThis.caches?.match("/shared", { cacheName: "shared" });
  const given = await share?.json();
  if (given) await caches.delete("shared");
  return given;
}

async function suggestionsFor(page, around) {
  // A share starts the app, which has no position yet.
  if (!me.value && (await mayLocate()))
    await Promise.race([locate().catch(() => {}), new Promise((resolve) => setTimeout(resolve, POSITION_WAIT_MS))]);
  const from = origin();
  const found = await send("POST", "related", {
    ...page,
    ...asParameters(from),
    around,
    lang: display.value.language || undefined,
  });
  return { found, from: found.understood.around === "page" ? found.understood.about.point : from };
}

function pasting() {
  const text = field(t("Address or text"), "text", { tag: "textarea", required: true, autocapitalize: "off" });
  return form(text, t("Suggest"), (given) => go("#/related", { page: pageFrom(given), asked: Date.now() }));
}

function nearChoice(page, { about, around }) {
  const options = [
    ["position", t("Here")],
    ["page", about?.name],
  ];
  const onchange = ({ target }) => go("#/related", { page, around: target.value }, { replace: true });
  return about && choice(t("Look near"), "around", options, around === "page" ? around : "position", { onchange });
}

export default async function related(view) {
  const title = t("Related to a page");
  const share = await takeShare();
  if (share) return go("#/related", { page: pageFrom(share) }, { replace: true });
  const { page, around } = view.state;
  if (!page)
    return view.show(
      title,
      hint(t("Paste a page's address or some of its text, or share a page to this app.")),
      pasting(),
    );

  const key = JSON.stringify(view.state);
  try {
    if (last.key !== key) last = { key, ...(await suggestionsFor(page, around)) };
  } catch (error) {
    const next = error.status === 401 ? button(t("Sign in"), "#/you/sign-in") : button(t("Try again"), refresh);
    return view.show(title, notice("circle-alert", t(error.message), next), pasting());
  }
  if (view.signal.aborted) return;
  const { found, from } = last;
  const results = resultList(found);
  for (const [index, words] of [...(results[0] ? results[0].querySelectorAll(".words") : [])].entries())
    words.append(element("span.facts", { dir: "auto" }, reasonOf(found.features[index].properties)));
  view.show(
    title,
    found.understood.title && element("p.name", { dir: "auto" }, found.understood.title),
    nearChoice(page, found.understood),
    summaryOf(found),
    results,
    folded(t("Another page"), pasting()),
  );
  announce(verdictOn(found));
  stage.results.set(found.features);
  frameResults(found.features, from);
}
