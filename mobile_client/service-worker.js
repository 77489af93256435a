/** Keeps the app's files and the map's tiles for use offline, and shows pushes. The server puts RELEASE before this. */
const APP = `app ${RELEASE.version}`;
const TILES = "tiles";
const SHARED = "shared";
const MOST_TILES = 800;
const TRIM_EVERY = 50;

let tilesAdded = 0;

async function keepApp() {
  const cache = await caches.open(APP);
  await cache.addAll(RELEASE.files.map((url) => new Request(url, { cache: "no-cache" })));
}

async function dropOldVersions() {
  for (const name of await caches.keys()) if (![APP, TILES, SHARED].includes(name)) await caches.delete(name);
  await self.clients.claim();
}

async function keepTile(request, response) {
  const cache = await caches.open(TILES);
  await cache.put(request, response);
  if (tilesAdded++ % TRIM_EVERY) return;
  for (const oldest of (await cache.keys()).slice(0, -MOST_TILES)) await cache.delete(oldest);
}

/** A region's tiles get a new address when it is loaded again, so a kept one is never stale. */
async function tile(event) {
  const known = await caches.match(event.request, { cacheName: TILES, ignoreVary: true });
  const response = known ?? (await fetch(event.request));
  if (response.ok) event.waitUntil(keepTile(event.request, response.clone())); // which also marks it as in use
  return response;
}

const appFile = async (path, request) =>
  (await caches.match(path, { cacheName: APP, ignoreVary: true })) ?? fetch(request);

/** Holds a shared page until the view takes it, so that it is in no address. */
async function takeShare(request) {
  const share = JSON.stringify(Object.fromEntries(await request.formData()));
  await (await caches.open(SHARED)).put("/shared", new Response(share));
  return Response.redirect("/#/related", 303);
}

function linkOf({ resource, device, time }) {
  if (resource) return `#/place/${resource}`;
  return device ? `#/devices/${device}/track?${new URLSearchParams({ at: time })}` : "#/alerts";
}

/** Browsers end the subscription of a site that takes a push and shows nothing. */
function showPush(message) {
  const { title = "Hereabouts", body, tag } = message;
  const looks = { icon: "/static/app/icons/192.png", badge: "/static/app/icons/badge.png" };
  return self.registration.showNotification(title, { body, tag, data: linkOf(message), ...looks });
}

async function open(link) {
  const windows = await self.clients.matchAll({ type: "window" });
  const app = windows.find(({ url }) => new URL(url).pathname === "/");
  if (!app) return self.clients.openWindow(`/${link}`);
  app.postMessage({ open: link });
  return app.focus();
}

self.addEventListener("install", (event) => event.waitUntil(keepApp()));
self.addEventListener("activate", (event) => event.waitUntil(dropOldVersions()));
self.addEventListener("message", ({ data }) => data === "take over" && self.skipWaiting());
self.addEventListener("push", (event) => event.waitUntil(showPush(event.data?.json() ?? {})));

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data));
});

self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (origin !== location.origin) return;
  if (event.request.method === "POST" && pathname === "/api/v1/shared") event.respondWith(takeShare(event.request));
  if (event.request.method !== "GET") return;
  if (pathname.startsWith("/tiles/")) event.respondWith(tile(event));
  else if (RELEASE.files.includes(pathname)) event.respondWith(appFile(pathname, event.request));
});
