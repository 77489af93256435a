/** What the user has set and allowed. It stays in this browser's profile, and is not synced. */
export const browser = globalThis.browser ?? chrome;

/** The server that this copy was downloaded from. */
const USUAL = {
  server: document.documentElement.dataset.server,
  token: "",
  place: null,
  around: "position",
  sites: [],
};

export const settings = () => browser.storage.local.get(USUAL);
export const save = (changes) => browser.storage.local.set(changes);

/** A site is a scheme and a host, as browsers grant it. Null for what is no web page. */
export function siteOf(address) {
  if (!/^https?:/.test(address ?? "")) return null;
  const { protocol, hostname } = new URL(address);
  return `${protocol}//${hostname}`;
}

export const hostOf = (site) => new URL(site).hostname;
const accessTo = (site) => ({ origins: [`${site}/*`] });

/** Browsers ask the user only if nothing was awaited since the click. */
export const requestAccess = (site) => browser.permissions.request(accessTo(site));

/** The browser's leave alone is not enough: it also covers the server's own host. */
export async function allowedSites() {
  const { sites } = await settings();
  const granted = await Promise.all(sites.map((site) => browser.permissions.contains(accessTo(site))));
  return sites.filter((_, index) => granted[index]);
}

export async function allow(site) {
  const isGranted = await requestAccess(site);
  if (isGranted) await save({ sites: [...new Set([...(await allowedSites()), site])].sort() });
  return isGranted;
}

export async function revoke(site) {
  const { sites, server } = await settings();
  await save({ sites: sites.filter((each) => each !== site) });
  if (![server, USUAL.server].map(siteOf).includes(site)) await browser.permissions.remove(accessTo(site));
}
