/** Offers the side panel for desktop browsers. */
import { buttons, element, heading, hint } from "../core/dom.js";
import { button } from "../core/messages.js";
import { t } from "../core/text.js";

function steps(browser, file, ...texts) {
  const download = button(t("Download for {browser}", { browser }), `/api/v1/extension/${file}`, {
    symbol: "download",
  });
  return [
    heading(browser),
    buttons(download),
    element(
      "ol",
      {},
      texts.map((step) => element("li", {}, step)),
    ),
  ];
}

export default function panel(view) {
  view.show(
    t("Browser side panel"),
    element("p", {}, t("It suggests what is nearby and goes with the page that you are reading.")),
    hint(t("Nothing is sent until you ask, or allow the site.")),
    steps(
      "Chromium",
      "chromium.zip",
      t("Unpack the file into a folder that you keep."),
      t("Open chrome://extensions and turn on Developer mode."),
      t("Choose “Load unpacked”, and then the folder."),
    ),
    steps(
      "Firefox",
      "firefox.xpi",
      t("Open about:debugging, and then “This Firefox”."),
      t("Choose “Load Temporary Add-on”, and then the file. It stays until Firefox is closed."),
    ),
    hint(t("Then press its button in the toolbar. For your profile to count, give it a token.")),
    buttons(button(t("Tokens and browsers"), "#/you/tokens", { symbol: "key-round" })),
  );
}
