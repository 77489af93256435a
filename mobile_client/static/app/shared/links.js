/** Handing a link or a secret to someone else. */
import { send } from "../core/api.js";
import { element } from "../core/dom.js";
import { notice, roundButton, tell } from "../core/messages.js";
import { session } from "../core/session.js";
import { t } from "../core/text.js";

/** Where another device reaches this server. */
export const serverAddress = () => session.value.address ?? location.origin;

export function unreachableNotice() {
  if (!/^(localhost|127\.|\[::1\])/.test(new URL(serverAddress()).host)) return null;
  return notice(
    "circle-alert",
    t("Other phones cannot reach this address. Start the server with --lan, or give it a public address."),
  );
}

async function copy(text) {
  if (!navigator.clipboard) return prompt(t("Copy this:"), text);
  await navigator.clipboard.writeText(text);
  tell(t("Copied."));
}

export function shareLink(title, link) {
  const url = `${serverAddress()}/${link}`;
  return navigator.share ? navigator.share({ title, url }) : copy(url);
}

export const copyable = (label, text) =>
  element(
    "div.copyable",
    {},
    element("p", {}, element("small", {}, label), element("code", {}, text)),
    roundButton("copy", t("Copy: {label}", { label }), () => copy(text)),
  );

export async function qrCode(text) {
  const { image } = await send("POST", "qr", { text });
  return element("img.qr", { src: image, alt: t("QR code") });
}
