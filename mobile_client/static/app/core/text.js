/** Translation. A file in lang/ maps each English text to another language's. */
import { kept } from "./store.js";

const inMiles = /-(US|GB|LR|MM)$/.test(navigator.language);

/** A signed-in user's profile sets the language and the units. */
export const display = kept("display", { language: "", units: inMiles ? "imperial" : "metric", theme: "" });

export const languages = document.documentElement.dataset.languages.split(" ");

const baseOf = (tag) => tag.split(/[-_]/)[0].toLowerCase();
export const chooseLanguage = () =>
  [display.value.language, ...navigator.languages].map(baseOf).find((each) => languages.includes(each)) ?? "en";

export const language = chooseLanguage();
/** For numbers and dates: the browser's own way of writing this language. */
export const locale = navigator.languages.find((tag) => baseOf(tag) === language && !tag.includes("@")) ?? language;

const load = async () => (await fetch(`/static/app/lang/${language}.json`)).json();
const catalogue = new Map(Object.entries(language === "en" ? {} : await load().catch(() => ({}))));
document.documentElement.lang = language;

export const t = (text, values = {}) =>
  (catalogue.get(text) ?? text).replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
