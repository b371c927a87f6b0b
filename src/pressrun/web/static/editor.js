// Markdown shortcuts for an article's body, which stays a plain textarea. It builds on app.js.
"use strict";

// Only an edit that is made as if it were typed joins the browser's undo history, and that takes the focus.
function typeInto(area, text, start, end) {
  area.focus({ preventScroll: true });
  area.setSelectionRange(start, end);
  if (start === end && !text) return;
  if (document.activeElement === area && document.execCommand(text ? "insertText" : "delete", false, text)) return;
  area.setRangeText(text, start, end, "end");
  area.dispatchEvent(new Event("input", { bubbles: true }));
}

// For a change that the person did not make just now, which must not move their cursor.
function replaceInPlace(area, old, text) {
  const start = area.value.indexOf(old);
  if (start < 0) return;
  const { selectionStart, selectionEnd, selectionDirection, scrollTop } = area;
  const [focused, end] = [document.activeElement, start + old.length];
  const moved = (at) => (at <= start ? at : Math.max(at, end) + text.length - old.length);
  const { scrollX, scrollY } = window;
  typeInto(area, text, start, end);
  area.setSelectionRange(moved(selectionStart), moved(selectionEnd), selectionDirection);
  area.scrollTop = scrollTop;
  focused.focus({ preventScroll: true });
  scrollTo(scrollX, scrollY);
}

function lineStart(text, at) {
  return at && text.lastIndexOf("\n", at - 1) + 1;
}

function lineEnd(text, at) {
  const end = text.indexOf("\n", at);
  return end < 0 ? text.length : end;
}

// Puts the text after the cursor as a paragraph of its own, and returns where it starts.
function insertParagraph(area, text) {
  const { value, selectionEnd: at } = area;
  const breaks = (present) => "\n".repeat(2 - present.length);
  const before = at ? breaks(value.slice(Math.max(0, at - 2), at).match(/\n*$/)[0]) : "";
  typeInto(area, before + text + breaks(value.slice(at, at + 2).match(/^\n*/)[0]), at, at);
  return at + before.length;
}

// By its letter where the keyboard has Latin ones, and otherwise by its place.
function shortcutOf(event) {
  const key = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace(/^Key|^Digit/, "");
  return `${event.shiftKey ? "Shift+" : ""}${key.replace("Period", ".")}`;
}

{
  const LINE_MARK = /^(#{1,6} |[-*+] |\d+[.)] )?/;
  const ITEM = /^([ \t]*(?:> ?)+|[ \t]*(?=[-*+\d]))(?:([-*+] )|(\d+)([.)] ))?/;
  const INPUT_METHOD_KEY = 229;
  const ADDRESS = /^https?:\/\/\S+$/;

  // Markdown does not take a mark that has a space on its inner side.
  function selectedWords({ value, selectionStart: start, selectionEnd: end }) {
    const selected = value.slice(start, end);
    if (!selected.trim()) return [end, end];
    return [end - selected.trimStart().length, start + selected.trimEnd().length];
  }

  function wrap(area, mark) {
    const { value } = area;
    let [start, end] = selectedWords(area);
    const [, own = ""] = value.slice(start, end).match(mark === "`" ? /^(`)[^`]+`$/ : /^(\*+)[^*]+\1$/) ?? [];
    [start, end] = [start + own.length, end - own.length];
    let [left, right] = [0, 0];
    while (value[start - left - 1] === mark[0]) left++;
    while (value[end + right] === mark[0]) right++;
    // One star is italic, two are bold, and three are both.
    const isClosedBy = (count) => (mark === "*" ? count % 2 === 1 : count >= mark.length);
    const [words, size] = [value.slice(start, end), mark.length];
    if (isClosedBy(Math.min(left, right))) {
      typeInto(area, words, start - size, end + size);
      area.setSelectionRange(start - size, end - size);
    } else if (!words && isClosedBy(right) && /\S/.test(value[start - 1] ?? "")) {
      area.setSelectionRange(end + size, end + size); // the second press, after the words, leaves the marks
    } else {
      // A mark does not reach across lines, nor may it come before a heading's or a list's own.
      const each = words.replace(/^([ \t]*(?:(?:#{1,6}|[-*+>]|\d+[.)]) )*)(.*\S)/gm, `$1${mark}$2${mark}`);
      const text = each || mark + mark;
      typeInto(area, text, start, end);
      const inset = text === mark + words + mark ? size : 0;
      area.setSelectionRange(start + inset, start + text.length - inset);
    }
  }

  function code(area) {
    const [start, end] = selectedWords(area);
    if (!area.value.slice(start, end).includes("\n")) return wrap(area, "`");
    changeLines(area, (lines) => ["```", ...lines, "```"]);
  }

  function link(area, address = "") {
    const [start, end] = selectedWords(area);
    let words = area.value.slice(start, end);
    if (!address && ADDRESS.test(words)) [words, address] = ["", words];
    typeInto(area, `[${words}](${address.replace(/[()]/g, "\\$&")})`, start, end);
    const cursor = !words ? start + 1 : area.selectionEnd - !address; // at what is still missing
    area.setSelectionRange(cursor, cursor);
  }

  function changeLines(area, change) {
    const { value, selectionStart: from, selectionEnd: to } = area;
    const [start, end] = [lineStart(value, from), lineEnd(value, to > from ? to - 1 : to)];
    const text = change(value.slice(start, end).split("\n")).join("\n");
    typeInto(area, text, start, end);
    const cursor = Math.max(start, from + text.length - (end - start));
    area.setSelectionRange(...(from === to ? [cursor, cursor] : [start, start + text.length]));
  }

  // Lines that all have the mark lose it. Otherwise it takes the place of what `replaced` finds.
  function markLines(area, present, mark, replaced = LINE_MARK) {
    changeLines(area, (lines) => {
      const counts = (line) => line.trim() || lines.length === 1;
      if (lines.filter(counts).every((line) => present.test(line))) return lines.map((line) => line.replace(present, ""));
      let number = 0;
      return lines.map((line) => (counts(line) ? line.replace(replaced, mark(++number)) : line));
    });
  }

  const FORMATS = {
    bold: (area) => wrap(area, "**"),
    italic: (area) => wrap(area, "*"),
    code,
    link,
    heading: (area) => markLines(area, /^## /, () => "## "),
    quote: (area) => markLines(area, /^> ?/, () => "> ", /^(> ?)?/),
    bullets: (area) => markLines(area, /^[-*+] /, () => "- "),
    numbers: (area) => markLines(area, /^\d+[.)] /, (number) => `${number}. `),
  };

  // Returns whether the cursor was in a list or a quote. Enter on an empty item ends it.
  function continueList(area) {
    const { value, selectionStart: at, selectionEnd } = area;
    const [start, end] = [lineStart(value, at), lineEnd(value, at)];
    const [mark = "", indent, bullet, number, dot] = value.slice(start, at).match(ITEM) ?? [];
    const isInCode = () => (value.slice(0, start).match(/^ *(```|~~~)/gm)?.length ?? 0) % 2;
    if (at !== selectionEnd || !mark.trim() || isInCode()) return false;
    if (!value.slice(start + mark.length, end).trim()) typeInto(area, "\n", start, end);
    else typeInto(area, `\n${indent}${number ? `${Number(number) + 1}${dot}` : (bullet ?? "")}`, at, at);
    return true;
  }

  const editor = document.querySelector("[data-editor]");
  const area = editor?.querySelector("textarea");
  const isApple = /Mac|iP/.test(navigator.platform);
  const buttons = [...(editor?.querySelectorAll("[data-keys]") ?? [])];
  for (const button of buttons) {
    button.title += ` (${isApple ? "⌘" : "Ctrl"}+${button.dataset.keys})`;
    button.ariaKeyShortcuts = `${isApple ? "Meta" : "Control"}+${button.dataset.keys}`;
  }

  on("click", "[data-format]", (button) => FORMATS[button.dataset.format](area));

  area?.addEventListener("keydown", (event) => {
    // Safari ends a composition before it tells of the Enter that did so, which only its code gives away.
    if (event.isComposing || event.keyCode === INPUT_METHOD_KEY || event.altKey) return;
    if (isApple ? event.metaKey : event.ctrlKey) {
      const button = buttons.find((each) => each.dataset.keys === shortcutOf(event));
      if (button) event.preventDefault();
      button?.click();
    } else if (event.key === "Enter" && !event.shiftKey && continueList(area)) {
      event.preventDefault();
    }
  });

  // An address that is pasted over words makes them a link.
  area?.addEventListener("paste", (event) => {
    const address = event.clipboardData.getData("text/plain").trim();
    const [start, end] = selectedWords(area);
    const words = area.value.slice(start, end);
    const isProse = words && !/\n|:\/\//.test(words) && !area.value.endsWith("](", start);
    if (!isProse || !ADDRESS.test(address)) return;
    event.preventDefault();
    link(area, address);
  });
}
