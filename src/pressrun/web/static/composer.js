// The composer's thread and its button. The other scripts of the composer build on this, and it on app.js.
"use strict";

const form = document.getElementById("composer");
const field = (name) => form.elements.namedItem(name);
const primary = form.querySelector("[data-primary]");
const usualWords = primary.textContent;

const randomId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");

// For a change that a script has made. The preview and the unsaved copy both listen for this.
function changed() {
  form.dispatchEvent(new Event("input"));
}

function followTime() {
  // The browser would refuse the form over a half-typed date, even while that field is hidden.
  field("at").disabled = field("when").value !== "at";
  if (field("review")?.checked) primary.textContent = "Send for review";
  else if (usualWords !== "Send for review" && field("when").value === "now")
    primary.textContent = "Publish now";
  else primary.textContent = usualWords;
}
if (field("when")) form.addEventListener("input", followTime); // a correction has no time

// Each blog has its own options, and only those of the chosen one are read.
function followBlog() {
  for (const part of form.querySelectorAll("[data-blog]")) part.hidden = part.dataset.blog !== field("blog").value;
}
form.addEventListener("input", followBlog);
addEventListener("pageshow", followBlog);

on("click", "[data-add-reply]", () => {
  const list = form.querySelector("[data-items=reply]");
  list.append(document.getElementById("reply").content.cloneNode(true));
  list.lastElementChild.querySelector("textarea").focus();
});

on("click", "[data-remove]", (button) => {
  button.closest("[data-item]").remove();
  field("text").focus({ preventScroll: true });
  changed();
});

// Enter in a field would press the first button, and that publishes.
on(
  "keydown",
  "#composer input:not([type=file])",
  (_, event) => event.key === "Enter" && event.preventDefault(),
);
