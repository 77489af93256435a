/** Each view's address. All but the first two are fetched when they are first opened. */
import { home } from "../search/home.js";
import { results } from "../search/results.js";

const from =
  (file, name = "default") =>
  async (view) =>
    (await import(`../views/${file}.js`))[name](view);

export const signIn = from("sign-in");

// `up` is where Back leads when there is no history. `stop` is the sheet's height, by default full.
export const ROUTES = {
  "": { open: home, stop: "half", searches: true },
  search: { open: results, stop: "half", searches: true, keepResults: true },
  filters: { open: from("filters"), up: "", keepResults: true },
  "place/:id": { open: from("place"), up: "", stop: "half", keepResults: true },
  "place/:id/status": { open: from("status"), up: "", user: true },
  spot: { open: from("spot"), up: "", stop: "half" },
  related: { open: from("related"), up: "you", stop: "half" },
  report: { open: from("report"), up: "alerts", stop: "half", user: true },
  "add-place": { open: from("submissions", "addPlace"), up: "you", stop: "half", user: true },
  follow: { open: from("follow"), up: "", stop: "half" },
  "follow/share": { open: from("follow", "share"), up: "" },
  join: { open: signIn, up: "", beforeSignIn: true },

  alerts: { open: from("inbox") },
  "alerts/list": { open: from("alert-list"), user: true },
  "alerts/delivery": { open: from("channels"), user: true },
  "alerts/new": { open: from("alert-offer"), up: "alerts/list", stop: "half", user: true, keepResults: true },
  "alerts/draw": { open: from("alert-offer", "drawn"), up: "alerts/list", stop: "half", user: true },
  "alerts/:id": { open: from("alert-editor"), up: "alerts/list", stop: "half", user: true },

  devices: { open: from("devices"), stop: "half", user: true },
  "devices/:id": { open: from("device"), up: "devices", stop: "half", user: true },
  "devices/:id/track": { open: from("track"), up: "devices", stop: "half", user: true },
  "devices/:id/app": { open: from("tracking-apps"), up: "devices", user: true },

  you: { open: from("you") },
  "you/sign-in": { open: signIn, up: "you" },
  "you/places": { open: from("saved"), up: "you" },
  "you/profile": { open: from("profile"), up: "you", user: true },
  "you/submissions": { open: from("submissions"), up: "you", user: true },
  "you/geoparse": { open: from("geoparse"), up: "you", stop: "half" },
  "you/panel": { open: from("panel"), up: "you" },
  "you/tokens": { open: from("tokens"), up: "you", user: true },
  "you/account": { open: from("account"), up: "you", user: true },
  "you/users": { open: from("users"), up: "you", user: true },
};
