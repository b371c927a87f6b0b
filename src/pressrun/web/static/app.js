// What every page has: dialogs, copying, forms sent without leaving the page, and keeping itself current.
"use strict";

const SCRIPTED = { "X-Requested-With": "fetch" };
const REFRESH_MS = 4000;

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

function debounced(milliseconds, work) {
  let timer;
  return (...given) => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds, ...given);
  };
}

// The server's markup, as nodes.
function parsed(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

// Resolves to the response, or throws an error whose message is meant for the person.
async function request(address, body, send = fetch) {
  let response;
  try {
    response = await send(address, { method: body ? "POST" : "GET", body, headers: SCRIPTED });
  } catch {
    throw new Error("Pressrun could not be reached. Nothing you typed is lost, so try again.");
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  const message = error?.message ?? `The server answered ${response.status}. Try again.`;
  throw Object.assign(new Error(message), { code: error?.code, field: error?.field });
}

// Messages mark a command with backticks.
function tell(notice, message) {
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  notice.hidden = !message;
  notice.lastElementChild.replaceChildren(...message.split("`").map((part, at) => (at % 2 ? code(part) : part)));
}

function toast(message) {
  const element = document.getElementById("toast");
  element.className = "toast bad";
  element.hidden = false;
  element.firstElementChild.textContent = message;
}

function go(address) {
  const same = new URL(address, location).href === location.href.split("#")[0];
  if (same) location.reload();
  else location.assign(address);
}

on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
on("click", "[data-closes]", (button) => button.closest("dialog").close());
on("click", "[data-dismiss]", (button) => (button.parentElement.hidden = true));
on("click", "body", (_, event) => {
  for (const menu of document.querySelectorAll("[data-menu][open]")) menu.open = menu.contains(event.target);
});

on("click", "[data-copy]", async (button) => {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(button.dataset.copy);
  } else {
    // Plain HTTP has no clipboard API.
    const area = Object.assign(document.createElement("textarea"), { value: button.dataset.copy });
    button.after(area);
    area.select();
    document.execCommand("copy");
    area.remove();
    button.focus();
  }
  const label = button.lastElementChild;
  label.dataset.words ??= label.textContent;
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = label.dataset.words), 2000);
});

function refuse(form, error) {
  const notice = form.querySelector("[data-refusal]");
  if (!notice) return toast(error.message);
  tell(notice, error.message);
  if (error.code === "EDIT_CONFLICT") form.querySelector("[data-conflict]")?.removeAttribute("hidden");
  for (const field of form.elements) {
    field.ariaInvalid = field.name && field.name === error.field ? "true" : null;
    if (field.ariaInvalid) unfold(field);
  }
  notice.scrollIntoView({ block: "center" });
}

// A field that is folded away could not show what is wrong with it.
function unfold(field) {
  field.closest("details")?.setAttribute("open", "");
}
document.addEventListener("invalid", (event) => unfold(event.target), true);

// Every form is sent from here, so the browser's history never holds a POST, and a refused form stays as it
// is, with all that was typed. It takes no second click while it waits.
on("submit", "form[method=post]", async (form, event) => {
  if (event.defaultPrevented) return; // the page's own script has taken it
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  try {
    const body = new FormData(form, event.submitter);
    const response = await request(form.getAttribute("action") ?? location.href, body);
    const next = await response.json();
    form.dispatchEvent(new Event("saved"));
    go(next.location);
  } catch (error) {
    refuse(form, error);
    form.ariaBusy = null;
  }
});

// Back may bring the page from the browser's memory, as it was when it was left.
addEventListener("pagehide", () => {
  for (const form of document.querySelectorAll("form")) form.ariaBusy = null;
  for (const secret of document.querySelectorAll("[data-once]")) secret.remove();
});

// A phone shows only the first few of a page's tabs, and the current one may not be among them.
addEventListener("pageshow", () => {
  const right = (element) => element.getBoundingClientRect().right;
  for (const tab of document.querySelectorAll(".tabs > [aria-current]"))
    tab.parentElement.scrollLeft += Math.max(0, Math.ceil(right(tab) - right(tab.parentElement)));
});

// Each browser tab remembers its filters and its page in a list, and the ways back to that list lead there.
const placeIn = (list) => sessionStorage.getItem(`place ${list}`) ?? "";
addEventListener("pageshow", () => {
  if (document.querySelector("[data-keeps-place]"))
    sessionStorage.setItem(`place ${location.pathname}`, location.search);
});
on("click", "a.crumb", (link) => (link.search ||= placeIn(link.pathname)));
on("formdata", "form:has([data-returns])", (form, { formData }) => {
  formData.set("list", formData.get("list") + placeIn(formData.get("list")));
});

// Among thousands of channels, the ones that match join the list.
const findChannels = debounced(200, async (field) => {
  const list = field.closest("fieldset").querySelector("[data-channels]");
  try {
    const found = parsed(await (await request(field.dataset.find + encodeURIComponent(field.value))).text());
    for (const row of [...list.children]) if (!row.querySelector("[name=channel]").checked) row.remove();
    const kept = new Set([...list.children].map((row) => row.dataset.channel));
    list.append(...[...found.body.children].filter((row) => !kept.has(row.dataset.channel)));
  } catch (error) {
    toast(error.message);
  }
});
on("input", "[data-find]", findChannels);
on("keydown", "[data-find]", (_, event) => event.key === "Enter" && event.preventDefault());

// A slot names an upload without its kind, so one that is no image is shown as a video.
function showAsVideo(image) {
  const facts = { src: image.src, className: image.className, controls: true, ariaLabel: image.alt };
  image.replaceWith(Object.assign(document.createElement("video"), facts));
}
document.addEventListener(
  "error",
  (event) => event.target.matches?.("[data-maybe-video]") && showAsVideo(event.target),
  true,
);
for (const image of document.querySelectorAll("[data-maybe-video]")) {
  if (image.complete && image.currentSrc && !image.naturalWidth) showAsVideo(image);
}

for (const field of document.querySelectorAll("[data-zone]")) {
  field.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
}

setTimeout(() => document.querySelector(".toast.good")?.toggleAttribute("hidden", true), 6000);

// A live page fetches itself now and then, and swaps the parts that changed unless a person is using them.
function keepCurrent() {
  const shown = new Map(
    [...document.querySelectorAll("[data-part]")].map((part) => [part.id, part.innerHTML]),
  );

  function inUse(part) {
    const selection = getSelection();
    const selected = !selection.isCollapsed && part.contains(selection.anchorNode);
    const playing = [...part.querySelectorAll("video")].some((video) => !video.paused);
    // A content warning is open from the start, and `swap` keeps a preview open.
    const opened = "dialog[open], details[open]:not(.content-warning, .folded), [form=bulk]:checked";
    return selected || playing || part.querySelector(opened);
  }

  function swap(part, fresh) {
    const controls = () => [...part.querySelectorAll("a, button, summary")];
    const focused = controls().includes(document.activeElement) && document.activeElement;
    const identity = (control) => control.outerHTML + (control.form?.getAttribute("action") ?? "");
    const wanted = focused && identity(focused);
    shown.set(part.id, fresh.innerHTML);
    for (const { id } of part.querySelectorAll(".folded[open]")) fresh.querySelector(`#${id}`)?.setAttribute("open", "");
    part.replaceChildren(...fresh.childNodes);
    if (wanted)
      (controls().find((control) => identity(control) === wanted) ?? part).focus({ preventScroll: true });
  }

  async function refresh() {
    const page = parsed(await (await request(location.href)).text());
    for (const fresh of page.querySelectorAll("[data-part]")) {
      const part = document.getElementById(fresh.id);
      if (fresh.innerHTML !== shown.get(fresh.id) && !inUse(part)) swap(part, fresh);
    }
  }

  async function tick() {
    try {
      if (!document.hidden) await refresh();
      document.querySelector(".toast.stale")?.toggleAttribute("hidden", true);
    } catch (error) {
      toast(error.code ? error.message : "Pressrun cannot be reached, so this page may be out of date.");
      document.getElementById("toast").classList.add("stale");
    }
    setTimeout(tick, REFRESH_MS);
  }
  setTimeout(tick, REFRESH_MS);
}
if (document.querySelector("[data-live]")) keepCurrent();
