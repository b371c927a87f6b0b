// What the editor says above the body: how long it is, and which images lack alt text. It builds on app.js.
"use strict";

{
  const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;
  // An image, a link's address, a tag, a footnote's mark, an item's number, a fence and a reference.
  const UNREAD = /!\[[^[\]]*]\([^()]*\)|]\([^()]*\)|<\/?[a-z][^<>:]*(?:=[^<>]*)?>|\[\^[^[\]]*]:?|^[\s>]*\d+[.)] |^ *(?:```|~~~).*|^\[[^\]]*]: .*/gi;
  const dictionary = new Intl.Segmenter(undefined, { granularity: "word" });

  // Spaces part the words, so that "well-known" is one. Where a script has none, the browser's dictionary does.
  function wordsIn(line) {
    let count = 0;
    for (const run of line.replace(UNREAD, "").split(/[\s—|]+/)) {
      if (UNSPACED.test(run)) for (const part of dictionary.segment(run)) count += part.isWordLike;
      else count += /[\p{L}\p{N}]/u.test(run);
    }
    return count;
  }

  const editor = document.querySelector("[data-editor]");
  const area = editor?.querySelector("textarea");
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  let known = new Map(); // by line, so that only the lines that have changed are counted again

  function show() {
    const lines = area.value.split("\n");
    known = new Map(lines.map((line) => [line, known.get(line) ?? wordsIn(line)]));
    const words = lines.reduce((sum, line) => sum + known.get(line), 0);
    editor.querySelector("[data-words]").textContent = counted(words, "word");
    const undescribed = area.value.split("![](").length - 1;
    const button = editor.querySelector("[data-undescribed]");
    button.hidden = !undescribed;
    button.textContent = `${counted(undescribed, "image")} without alt text`;
  }

  on("click", "[data-undescribed]", () => {
    const next = area.value.indexOf("![](", area.selectionStart);
    const at = (next < 0 ? area.value.indexOf("![](") : next) + 2;
    area.setSelectionRange(at, at);
    area.blur(); // a textarea scrolls to its cursor only as it gets the focus
    area.focus();
  });

  if (area) {
    const showSoon = debounced(100, show);
    area.form.addEventListener("input", showSoon);
    show();
  }
}
