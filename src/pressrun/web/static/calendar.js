// Moving a card to another day, by dragging it or with its button. Both send the same form.
"use strict";

const moving = document.querySelector("#moving form");
let dragged = null;

function aimAt(entry) {
  const name = entry.querySelector(".name");
  moving.setAttribute("action", `/slots/${entry.dataset.post}/move`);
  moving.dataset.post = entry.dataset.post;
  moving.elements.version.value = entry.dataset.version;
  moving.elements.day.value = moving.elements.new_day.value = entry.dataset.date;
  moving.elements.new_day.ariaInvalid = null;
  moving.querySelector("[data-title]").textContent = name.textContent;
  moving.querySelector("[data-where]").textContent = entry.dataset.moves;
  moving.querySelector("a").href = name.href;
  tell(moving.querySelector("[data-refusal]"), "");
}

on("click", ".entry .move", (button) => {
  aimAt(button.closest(".entry"));
  moving.parentElement.showModal();
});

// The page loads again after a move, and the keyboard carries on from where the card has gone.
moving?.addEventListener("saved", () => {
  sessionStorage.moved = JSON.stringify([moving.dataset.post, moving.elements.new_day.value]);
});
if (sessionStorage.moved) {
  const [post, day] = JSON.parse(sessionStorage.moved);
  sessionStorage.removeItem("moved");
  const entry = document.getElementById(`post-${post}-${day}`) ?? document.querySelector(`[data-post="${post}"]`);
  entry?.querySelector(".name").focus();
}

on("dragstart", ".entry[data-post]", (entry, event) => {
  dragged = entry;
  event.dataTransfer.effectAllowed = "move";
  event.dataTransfer.setData("text/plain", entry.querySelector(".name").textContent); // Safari needs some data.
});

on("dragend", ".entry", () => {
  dragged = null;
  document.querySelector(".dropping")?.classList.remove("dropping");
});

for (const type of ["dragenter", "dragover"]) {
  on(type, "[data-day]", (day, event) => {
    if (!dragged || day.contains(dragged)) return;
    event.preventDefault();
    day.classList.add("dropping");
  });
}

on("dragleave", "[data-day]", (day) => day.classList.remove("dropping"));

on("drop", "[data-day]", async (day, event) => {
  if (!dragged) return;
  event.preventDefault();
  aimAt(dragged);
  moving.elements.new_day.value = day.dataset.day;
  try {
    await request(moving.getAttribute("action"), new FormData(moving));
    location.reload();
  } catch (error) {
    toast(error.message);
  }
});
