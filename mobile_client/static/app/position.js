const REASONS = {
  1: "Location is turned off for this site. Allow it in the browser's settings, or move the map to where you are.",
  2: "Your position is not available just now. Try again, or move the map to where you are.",
  3: "Finding your position took too long. Try again, or move the map to where you are.",
};
const INSECURE = "Browsers give a position only over HTTPS or on this machine. Move the map to where you are.";

export const explain = ({ code }) => REASONS[code];

/** Resolves to [lon, lat, accuracy]. */
export function locate() {
  return new Promise((resolve, reject) => {
    if (!window.isSecureContext) throw new Error(INSECURE);
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => resolve([coords.longitude, coords.latitude, coords.accuracy]),
      (error) => reject(new Error(explain(error))),
      { enableHighAccuracy: true, timeout: 15_000 },
    );
  });
}

/** Whether `locate` would answer without asking the user. */
export async function mayLocate() {
  const permission = await navigator.permissions?.query({ name: "geolocation" }).catch(() => null);
  return permission?.state === "granted";
}

/** With a margin of a few kilometres, from which the region's places are still of use. */
export function isInRegion([lon, lat], { bbox: [west, south, east, north] }, margin = 0.05) {
  const width = east - west + (west > east ? 360 : 0);
  return lat >= south - margin && lat <= north + margin && (lon - west + margin + 360) % 360 <= width + 2 * margin;
}
