// Keeps what is typed into the composer as an unsaved copy in the browser, and offers it again.
//
// Nothing here is sent to the server, so it can schedule or alter nothing. Each page has a copy of its own, so
// two tabs never overwrite each other's. A copy holds the form's key and version like any other field: saving
// it twice makes one post, and saving it after someone else's edit is refused.
"use strict";

{
  const KEEP_EVERY_MS = 400;
  const address = form.dataset.address; // of the page that has this form
  const status = form.querySelector("[data-kept]");
  const offers = document.getElementById("unsaved");
  const opened = formValues.read(form);
  const fixed = formValues.fixed(form);
  const id = randomId();
  let state = "unchanged";
  let timer = null;
  let sent = null;

  function show(next) {
    state = next;
    for (const words of status.querySelectorAll("[data-when]")) words.hidden = !words.dataset.when.split(" ").includes(state);
  }

  // The page's entry in the history names its copy, so a reload, Back or a reopened tab goes on from it.
  function remember() {
    const here = new URL(location);
    here.searchParams.delete("unsaved");
    history.replaceState({ unsaved: id }, "", here);
  }

  function copyOfForm() {
    const values = formValues.read(form);
    const first = ["title", "text", "body"].map((name) => values[name]?.[0].trim()).find(Boolean);
    const title = [...(first ?? "Untitled").slice(0, 200).split("\n")[0]].slice(0, 80).join("");
    const edited = formValues.differing(opened, values).filter((name) => !fixed.includes(name));
    const { workspace } = offers.dataset;
    return { id, at: Date.now(), workspace, address, title, values, edited, rows: formValues.rows(form) };
  }

  function stop(next) {
    clearTimeout(timer);
    timer = null;
    show(next);
  }

  function keep() {
    const copy = copyOfForm();
    if (copy.edited.length) return stop(unsaved.keep(copy) ? "kept" : "failed");
    unsaved.discard(id);
    stop("unchanged");
  }

  function keepIfDue() {
    if (timer) keep();
  }

  function restore(copy) {
    // Over a newer version, only what the person changed is put back, and the rest stays as that has it.
    const isOutdated = String(copy.values.version) !== String(opened.version);
    const names = isOutdated ? copy.edited : [...Object.keys(copy.values), ...copy.edited];
    formValues.write(form, copy.values, copy.rows, names);
    const now = formValues.read(form);
    const isMissing = (name) => copy.values[name]?.some((value) => value && !now[name]?.includes(value));
    const isWhole = !copy.edited.some(isMissing);
    // If nothing differs, the newer version is this very copy, whose save was never answered.
    if (isOutdated && copy.values.version && copyOfForm().edited.length) {
      [field("version").value] = copy.values.version;
      const message = "This post has changed since you typed this. Your changes are shown on top of the newer version.";
      refuse(form, { message, code: "EDIT_CONFLICT" });
    }
    for (const name of formValues.differing(opened, now)) formValues.fields(form).get(name)?.forEach(unfold);
    changed();
    // The old one makes room first, since storage may not hold a long article twice.
    if (isWhole) unsaved.discard(copy.id);
    keep();
    if (state === "failed") unsaved.keep(copy);
    document.getElementById("partly-restored").hidden = isWhole;
  }

  function wordsOf({ values, edited }) {
    const names = new Set(["title", "body", "excerpt", "text", "reply", ...edited.filter((name) => name.startsWith("text:"))]);
    return [...names].flatMap((name) => values[name] ?? []).filter(Boolean).join("\n\n");
  }

  // The page for a new post lists the whole workspace's, since a copy's own post may be past editing.
  function offer() {
    const isListed = (copy) => (field("key") ? copy.workspace === offers.dataset.workspace : copy.address === address);
    const time = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: offers.dataset.zoneName });
    const rows = unsaved.all().filter((copy) => copy.id !== id && isListed(copy)).map((copy) => {
      const row = offers.querySelector("template").content.firstElementChild.cloneNode(true);
      const link = new URL(copy.address, location);
      link.searchParams.set("unsaved", copy.id);
      row.querySelector(".title").textContent = copy.title;
      row.querySelector(".meta").textContent = `${copy.values.key ? "New" : "Changes to a saved post"} · ${time.format(copy.at)}`;
      row.querySelector("a").href = link;
      row.querySelector("[data-copy]").dataset.copy = wordsOf(copy);
      row.querySelector("[data-discard]").dataset.discard = copy.id;
      return row;
    });
    offers.querySelector("ul").replaceChildren(...rows);
    offers.hidden = !rows.length;
  }

  on("click", "[data-discard]", (button) => {
    if (!confirm("Discard what was typed and not saved? It cannot be brought back.")) return;
    unsaved.discard(button.dataset.discard || id);
    if (button.dataset.discard) return offer();
    stop("unchanged");
    location.reload();
  });

  // The form has made its post already, so what is typed here becomes a copy of that post's own form.
  on("click", "[data-carry-to]", (button) => {
    const copy = { ...copyOfForm(), address: button.dataset.carryTo };
    const { key, ...values } = copy.values;
    copy.values = { ...values, version: [button.dataset.version] };
    if (!unsaved.keep(copy)) return stop("failed");
    stop("kept");
    history.replaceState(null, "");
    location.assign(`${copy.address}?unsaved=${id}`);
  });

  on("click", "[data-new-key]", () => {
    field("key").value = randomId();
    changed();
  });

  form.addEventListener("input", () => (timer ??= setTimeout(keep, KEEP_EVERY_MS)));
  addEventListener("submit", (event) => {
    if (event.target !== form || form.ariaBusy === "true") return;
    keepIfDue();
    sent = formValues.read(form);
  }, true);
  form.addEventListener("saved", () => {
    if (formValues.differing(sent, formValues.read(form)).length) return keep(); // typed while it was on its way
    unsaved.discard(id);
    stop("unchanged");
  });
  addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || shortcutOf(event) !== "S") return;
    event.preventDefault();
    keep();
  });
  for (const type of ["keepnow", "pagehide", "visibilitychange"]) addEventListener(type, keepIfDue);
  addEventListener("signedout", () => stop("unchanged"));
  addEventListener("beforeunload", (event) => {
    keepIfDue();
    if (["failed", "taken"].includes(state)) event.preventDefault();
  });

  function followOtherPages() {
    if (state === "kept" && !unsaved.all().some((copy) => copy.id === id)) show("taken");
    offer();
  }
  addEventListener("storage", debounced(100, followOtherPages));
  addEventListener("pageshow", (event) => event.persisted && followOtherPages());

  const wanted = new URLSearchParams(location.search).get("unsaved") ?? history.state?.unsaved;
  const copy = unsaved.all().find((each) => each.id === wanted && each.address === address);
  if (copy) restore(copy);
  remember();
  offer();
}
