import { t } from "../core/text.js";

/** Symbol, title, the query, and the categories that show the symbol. */
export const SHORTCUTS = [
  ["utensils", t("Food"), "restaurant", /restaurant|fast_food|food_court/],
  ["coffee", t("Cafés"), "cafe", /cafe|bakery|coffee/],
  ["shopping-cart", t("Groceries"), "supermarket", /supermarket|convenience|greengrocer/],
  ["pill", t("Pharmacy"), "pharmacy", /pharmacy|chemist/],
  ["toilet", t("Toilets"), "toilets", /toilets/],
  ["bus", t("Transport"), "bus stop OR tram stop OR train station", /public_transport|railway|bus_st/],
  ["banknote", t("Cash"), "cash machine", /atm|bank/],
  ["square-parking", t("Parking"), "parking", /parking/],
  ["fuel", t("Fuel"), "fuel OR charging station", /fuel|charging/],
  ["bed", t("Hotels"), "hotel", /hotel|hostel|guest_house/],
];

const OTHERS = [
  ["beer", /\/(bar|pub)\b/],
  ["hospital", /hospital|clinic|doctors|dentist|healthcare/],
  ["bike", /bicycle/],
  ["trees", /park|garden|natural/],
  ["landmark", /museum|historic|tourism|theatre|library|worship/],
  ["shopping-bag", /^shop/],
];
const OF_KINDS = {
  event: "calendar",
  locality: "building-2",
  street: "signpost",
  address: "house",
  page: "newspaper",
  feed: "rss",
};

export function symbolOf({ kind, categories, severity }) {
  if (severity) return "triangle-alert";
  const found = [...SHORTCUTS, ...OTHERS].find((entry) => entry.at(-1).test(categories[0] ?? ""));
  return OF_KINDS[kind] ?? found?.[0] ?? "map-pin";
}
