const HOLD_MS = 550;
const SLACK_PIXELS = 8;

/** A held finger, or the right mouse button. iOS has no event of its own for the first. */
export function onLongPress(map, listener) {
  let timer, start;
  let isTouch = false;
  const cancel = () => clearTimeout(timer);
  const tell = (lngLat) => listener(lngLat.wrap().toArray());
  map.getCanvasContainer().addEventListener("pointerdown", ({ pointerType }) => {
    isTouch = pointerType === "touch";
  });
  map.on("touchstart", ({ points, point, lngLat }) => {
    cancel();
    start = point;
    if (points.length === 1) timer = setTimeout(() => tell(lngLat), HOLD_MS);
  });
  map.on("touchmove", ({ point }) => point.dist(start) > SLACK_PIXELS && cancel());
  for (const type of ["touchend", "touchcancel", "movestart"]) map.on(type, cancel);
  map.on("contextmenu", ({ lngLat }) => isTouch || tell(lngLat));
}
