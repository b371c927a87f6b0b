// Ticking posts in a list: all at once, a range with Shift, and how many there are.
"use strict";

const ticks = () => [...document.querySelectorAll("[form=bulk][name=post]")];
let lastTicked;

function countTicks() {
  const all = document.querySelector("[data-all]");
  if (!all) return;
  const count = ticks().filter((tick) => tick.checked).length;
  all.checked = count > 0 && count === ticks().length;
  all.indeterminate = count > 0 && !all.checked;
  document.querySelector("[data-ticked]").textContent = count ? `${count} selected` : "";
}

on("change", "[data-all]", (all) => {
  for (const tick of ticks()) tick.checked = all.checked;
  countTicks();
});

on("click", "[form=bulk][name=post]", (tick, event) => {
  const ends = [ticks().indexOf(lastTicked), ticks().indexOf(tick)].sort((a, b) => a - b);
  if (event.shiftKey && ends[0] >= 0) {
    for (const between of ticks().slice(ends[0], ends[1] + 1)) between.checked = tick.checked;
  }
  lastTicked = tick;
  countTicks();
});

// Enter would press the form's first button, and not that of the dialog which is open.
on("keydown", "#bulk input, [form=bulk]", (field, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  field.closest("dialog")?.querySelector("[name=action]").click();
});

// The ticks outlast a reload, and a look at the preview. A post that has changed since loses its own.
addEventListener("pagehide", () => {
  const ticked = ticks().flatMap((tick) => (tick.checked ? tick.value : []));
  sessionStorage.ticked = JSON.stringify({ [location.pathname]: ticked });
  document.querySelector("#bulk dialog[open]")?.close();
});
addEventListener("pageshow", () => {
  const ticked = JSON.parse(sessionStorage.ticked ?? "{}")[location.pathname] ?? [];
  for (const tick of ticks()) tick.checked = ticked.includes(tick.value);
  countTicks();
});
