/** Devices as they move. */
import { dotted, formatAge } from "../core/format.js";
import { stage } from "../core/stage.js";
import { t } from "../core/text.js";
import { listen } from "./socket.js";

const AGE_TICK_MS = 30_000;

export const pointOf = ({ lon, lat }) => [lon, lat];

export function whereabouts({ position }) {
  if (!position) return [t("No position yet")];
  const battery =
    typeof position.battery === "number" && t("battery {percent}%", { percent: Math.round(position.battery) });
  return dotted(formatAge(position.time), battery);
}

/** Keeps each device's `position` and marker current, and calls `onChange` with the id of one that is not listed. */
export function followDevices(devices, signal, onChange) {
  const take = ({ device: id, position }) => {
    const device = devices.find((each) => each.id === id);
    if (device) device.position = position;
    stage.devices.set([...devices]);
    onChange(device ? null : id);
  };
  if (signal.aborted) return;
  stage.devices.set(devices);
  listen(() => "/ws/positions", take, signal);
  const timer = setInterval(() => onChange(null), AGE_TICK_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}
