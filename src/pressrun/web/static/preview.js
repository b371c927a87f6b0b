// The composer's live preview, which follows the cursor. It builds on app.js.
"use strict";

{
  const form = document.getElementById("composer");
  const shown = document.getElementById("preview");
  const column = shown.closest("aside");
  let [isAsking, isOutdated] = [false, false];

  // Only what differs is touched, so a long article is not laid out again and keeps its place.
  function update(old, fresh) {
    const [olds, news] = [[...old.childNodes], [...fresh.childNodes]];
    for (const node of olds.slice(news.length)) node.remove();
    for (const [at, node] of news.entries()) {
      const present = olds[at];
      if (!present) old.append(node);
      else if (present.isEqualNode(node)) continue;
      else if (present.nodeName !== node.nodeName || !node.hasChildNodes()) present.replaceWith(node);
      else {
        if (present.nodeName === "DETAILS") node.open = present.open; // as the writer has left it
        for (const name of present.getAttributeNames()) if (!node.hasAttribute(name)) present.removeAttribute(name);
        for (const { name, value } of node.attributes) present.setAttribute(name, value);
        update(present, node);
      }
    }
  }

  // Some of the answer belongs among the fields, such as the article's address and each reply's count.
  function showBesideFields(page) {
    const parts = [...(page?.querySelectorAll("[data-for]") ?? [])];
    for (const part of parts) part.remove();
    for (const place of form.querySelectorAll("[data-place]")) {
      // An empty reply is not sent, so it has no count.
      const isEmpty = place.closest("[data-item]")?.querySelector("textarea").value.trim() === "";
      const at = isEmpty ? -1 : parts.findIndex((part) => part.dataset.for === place.dataset.place);
      update(place, at < 0 ? new DocumentFragment() : parts.splice(at, 1)[0]);
    }
  }

  // One request at a time, since a long article takes the server longer than a pause between two words.
  async function ask() {
    // While the form is being saved, a preview would find its own slot in the way.
    if (isAsking || form.ariaBusy === "true" || form.querySelector("[data-editor] .sending")) return askSoon();
    [isAsking, isOutdated] = [true, false];
    const problem = document.getElementById("preview-problem");
    try {
      const page = parsed(await (await request(form.dataset.previewAt, new FormData(form))).text());
      showBesideFields(page);
      update(shown, page.body);
      tell(problem, "");
      follow();
    } catch (error) {
      if (!isOutdated) tell(problem, error.message);
      if (!isOutdated && error.code) showBesideFields(null);
    }
    isAsking = false;
  }
  const askSoon = debounced(250, ask);

  const topWithin = (box, element) =>
    element.getBoundingClientRect().top - box.getBoundingClientRect().top + box.scrollTop;

  function reveal(box, top, height) {
    const margin = box.clientHeight / 5;
    const isSeen = top >= box.scrollTop + margin && top + height <= box.scrollTop + box.clientHeight - margin;
    if (!isSeen) box.scrollTop = top - Math.max(0, box.clientHeight - height) / 2;
  }

  // The server marks each block with its first line. Footnotes come last, wherever they are written.
  function followBody({ value, selectionStart, selectionEnd, selectionDirection }, prose) {
    const cursor = selectionDirection === "backward" ? selectionStart : selectionEnd;
    const before = value.slice(0, cursor).split("\n");
    let [block, line] = [null, 0];
    for (const each of prose.querySelectorAll("[data-line]")) {
      if (each.dataset.line <= before.length && each.dataset.line > line) [block, line] = [each, Number(each.dataset.line)];
    }
    if (!block) return prose.scrollTo(0, 0);
    const share = Math.min(1, before.slice(line - 1).join("\n").length / (block.textContent.length || 1));
    reveal(prose, topWithin(prose, block) + share * block.offsetHeight, 0);
  }

  function follow() {
    const field = document.activeElement;
    if (field.form !== form || !field.matches("textarea, [name=title], [name=excerpt]")) return;
    const prose = shown.querySelector(".prose");
    let card = prose?.closest(".card");
    if (field.name === "body" && prose) followBody(field, prose);
    else if (["title", "excerpt"].includes(field.name)) prose?.scrollTo(0, 0);
    else if (/^(text|reply)/.test(field.name)) {
      const cards = [...shown.querySelectorAll("[data-preview]")];
      card = cards.find((each) => field.name === `text:${each.dataset.preview}`) ?? cards[0];
    }
    if (card) reveal(column, topWithin(column, card), card.offsetHeight);
  }

  const followSoon = debounced(50, follow);
  for (const type of ["keyup", "click", "focusin"]) form.addEventListener(type, followSoon);
  form.addEventListener("input", () => {
    isOutdated = true;
    askSoon();
  });
  form.addEventListener("submit", askSoon); // if it is not answered, the preview tells whether it was saved
  addEventListener("online", askSoon);
  addEventListener("DOMContentLoaded", ask); // by when an unsaved copy has been restored
}
