import { get } from "../core/api.js";
import { hint } from "../core/dom.js";
import { readable } from "../core/format.js";
import { tell } from "../core/messages.js";
import { back } from "../core/router.js";
import { saveProfile } from "../core/session.js";
import { t } from "../core/text.js";
import { check, field, form, group, lines } from "../shared/forms.js";

const DIETS = {
  vegan: t("vegan"),
  vegetarian: t("vegetarian"),
  gluten_free: t("gluten free"),
  halal: t("halal"),
  kosher: t("kosher"),
};

export default async function profileView(view) {
  const old = await get("profile", {}, view.signal);
  const learned = Object.keys(old.learned);
  const save = async (values, data) => {
    await saveProfile({
      interests: lines(values.interests),
      hidden_sites: lines(values.hidden_sites),
      diet: data.getAll("diet"),
      access: data.getAll("access"),
      language: values.language.trim(),
      learn: Boolean(values.learn),
      learned: Object.fromEntries(data.getAll("learned").map((category) => [category, old.learned[category]])),
    });
    tell(t("Saved."));
    back("you");
  };
  const textList = (text, name, help) => field(text, name, { tag: "textarea", value: old[name].join("\n"), help });
  view.show(
    t("Profile"),
    hint(t("It moves what suits you up the list. Only you see it.")),
    form(
      [
        textList(t("Interests"), "interests", t("One on each line, such as sushi or museums")),
        group(
          t("Diet"),
          Object.entries(DIETS).map(([diet, text]) => check(text, "diet", old.diet.includes(diet), diet)),
        ),
        group(t("Access"), check(t("wheelchair"), "access", old.access.includes("wheelchair"), "wheelchair")),
        field(t("Language of place names"), "language", {
          value: old.language,
          autocapitalize: "off",
          help: t("A code, such as sv or zh-Hant"),
        }),
        textList(t("Hidden sites"), "hidden_sites", t("Nothing that links to these is shown")),
        check(t("Learn from the kinds of place that I open"), "learn", old.learn),
        learned.length > 0 &&
          group(
            t("Learned so far"),
            learned.map((kind) => check(readable(kind.split("/").at(-1)), "learned", true, kind)),
          ),
      ],
      t("Save"),
      save,
    ),
  );
}
