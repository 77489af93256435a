/** The sheet rests at one of three heights. On a wide screen it is a side panel, and none of this shows. */
import { byId } from "./dom.js";
import { t } from "./text.js";

const STOPS = ["peek", "half", "full"];
const PEEK_PIXELS = 88;
const HALF_SHARE = 0.5;
const SLACK_PIXELS = 8;
const THROW_MS = 180; // a flick goes on for this long

const { body } = document;
const wide = matchMedia("(min-width: 600px)");

function heightOf(stop) {
  const room = byId("stage").clientHeight;
  return { peek: PEEK_PIXELS, half: room * HALF_SHARE, full: room - 8 }[stop];
}

/** How much of the map's bottom is hidden, once the sheet is not full. */
export const coveredPixels = () => (wide.matches ? 0 : heightOf(body.dataset.stop === "peek" ? "peek" : "half"));

export function restAt(stop) {
  body.dataset.stop = stop;
  byId("grip").setAttribute("aria-expanded", stop === "full");
}

/** Returns what to call with each new position, and with none at the end. */
function beginDrag(startY) {
  const startHeight = byId("sheet").offsetHeight;
  let last = { height: startHeight, time: performance.now(), speed: 0 };
  body.classList.add("dragging");
  return (y) => {
    const time = performance.now();
    if (y !== undefined) {
      const height = Math.min(Math.max(startHeight + startY - y, PEEK_PIXELS), heightOf("full"));
      last = { height, time, speed: (height - last.height) / Math.max(time - last.time, 8) };
      return body.style.setProperty("--sheet", `${height}px`);
    }
    const aim = last.height + (time - last.time < 100 ? last.speed * THROW_MS : 0);
    body.classList.remove("dragging");
    body.style.removeProperty("--sheet");
    restAt([...STOPS].sort((a, b) => Math.abs(heightOf(a) - aim) - Math.abs(heightOf(b) - aim))[0]);
  };
}

/** A finger moves the sheet unless it can scroll what is in it. */
function followTouch({ touches: [start], target }) {
  if (wide.matches) return;
  const ended = new AbortController();
  const options = { signal: ended.signal, passive: false };
  let drag = null;
  const move = (event) => {
    const [down, across] = [event.touches[0].clientY - start.clientY, event.touches[0].clientX - start.clientX];
    if (!drag) {
      if (Math.hypot(down, across) < SLACK_PIXELS) return;
      const inView = byId("view").contains(target) && !target.closest(".view-head");
      const scrolls = inView && (down > 0 ? byId("view").scrollTop > 0 : body.dataset.stop === "full");
      if (scrolls || Math.abs(across) > Math.abs(down) || !event.cancelable) return ended.abort();
      drag = beginDrag(start.clientY);
    }
    event.preventDefault();
    drag(event.touches[0].clientY);
  };
  const end = () => {
    ended.abort();
    drag?.();
  };
  target.addEventListener("touchmove", move, options);
  for (const type of ["touchend", "touchcancel"]) target.addEventListener(type, end, options);
}

export function startSheet() {
  const grip = byId("grip");
  let startY, drag;
  grip.setAttribute("aria-label", t("Resize the panel"));
  byId("sheet").addEventListener("touchstart", followTouch, { passive: true });
  grip.onpointerdown = ({ pointerId, pointerType, clientY }) => {
    startY = clientY;
    if (pointerType === "mouse") grip.setPointerCapture(pointerId);
  };
  grip.onpointermove = ({ pointerId, pointerType, clientY }) => {
    if (pointerType !== "mouse" || !grip.hasPointerCapture(pointerId)) return;
    if (Math.abs(clientY - startY) > SLACK_PIXELS) drag ??= beginDrag(startY);
    drag?.(clientY);
  };
  grip.onclick = () => {
    if (drag) drag();
    else restAt(STOPS[(STOPS.indexOf(body.dataset.stop) + 1) % STOPS.length]);
    drag = null;
  };
}
