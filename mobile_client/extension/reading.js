/** All that is read of a page. It runs inside the page, so it can use nothing from outside itself. */
export function readPage(withSelection) {
  const MOST_CHARACTERS = 12_000;
  const LEAST_OF_A_MAIN_TEXT = 200;
  const TYPED = "input, textarea, select, output, [role=textbox], [role=searchbox], [role=combobox]";
  const AROUND =
    "nav, aside, footer, dialog, button, [role=navigation], [role=banner], [role=contentinfo], [role=dialog]";

  function textOf(root, isWanted) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    let text = "";
    let lastBlock;
    while (text.length < MOST_CHARACTERS && walker.nextNode()) {
      const node = walker.currentNode;
      const parent = node.parentElement;
      if (parent.isContentEditable || parent.closest(TYPED)) continue;
      const piece = isWanted(node);
      if (!piece || !parent.checkVisibility({ visibilityProperty: true })) continue;
      let block = parent;
      while (block.parentElement && getComputedStyle(block).display === "inline") block = block.parentElement;
      const isNewLine = block !== lastBlock || node.previousSibling?.nodeName === "BR";
      text += (isNewLine ? "\n" : "") + piece.replace(/\s+/g, " ");
      lastBlock = block;
    }
    // Cutting may split a character in two.
    return text
      .replace(/\s*\n\s*/g, "\n")
      .trim()
      .slice(0, MOST_CHARACTERS)
      .toWellFormed();
  }

  function selected() {
    if (!withSelection || getSelection().isCollapsed) return "";
    const range = getSelection().getRangeAt(0);
    const part = (node) =>
      node.data.slice(
        node === range.startContainer ? range.startOffset : 0,
        node === range.endContainer ? range.endOffset : undefined,
      );
    return textOf(document.body, (node) => range.intersectsNode(node) && part(node));
  }

  function main() {
    const inside = (root) => textOf(root, (node) => !node.parentElement.closest(AROUND) && node.data);
    const articles = document.querySelectorAll("article");
    const roots = [articles.length === 1 && articles[0], document.querySelector("main, [role=main]")];
    const texts = roots.filter(Boolean).map(inside);
    return texts.find(({ length }) => length >= LEAST_OF_A_MAIN_TEXT) ?? inside(document.body);
  }

  const selection = selected();
  return {
    url: (location.origin + location.pathname).slice(0, 4000), // a query string may hold a form's values, or a secret
    title: selection ? "" : document.title.slice(0, 1000).toWellFormed(),
    text: selection || main(),
  };
}
