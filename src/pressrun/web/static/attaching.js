// The ways that a file gets into the composer: chosen, pasted, dropped, or found among the earlier uploads.
// Its `kind` says where it goes: into the "body", as the cover "image", or among the social posts' "media".
"use strict";

{
  const waiting = form.querySelector("[data-waiting]");
  const body = field("body");
  let uploading = 0;
  let failures = [];
  let pressedMeanwhile = null; // the button that saves once the uploads are done
  let isComposing = false;
  const uploaded = new Map(); // the source that each placeholder stands for

  form.addEventListener("compositionstart", () => (isComposing = true));
  form.addEventListener("compositionend", () => (isComposing = false));

  // An edit would cut off the word that an input method is composing. In Korean the next begins at once.
  async function composed() {
    while (isComposing) await new Promise((done) => setTimeout(done, 50));
  }

  // Undo brings a placeholder back, and so does pasting one that was cut while its image was being sent.
  form.addEventListener("formdata", ({ formData }) => {
    for (const [placeholder, source] of uploaded) formData.set("body", formData.get("body").replaceAll(placeholder, source));
  });

  // The cursor is left where the first one's alt text goes.
  function insertImages(sources, alt = "") {
    const words = alt.replace(/[[\]\\]/g, "\\$&");
    const at = insertParagraph(body, sources.map((source) => `![${words}](${source})`).join("\n\n")) + 2;
    body.setSelectionRange(at, at + words.length);
  }

  function attach(row, kind) {
    const list = form.querySelector(`[data-items=${kind}]`);
    if (kind === "image") list.replaceChildren();
    list.append(row);
    // Someone who has typed on meanwhile is not interrupted.
    if (!document.activeElement.matches("textarea, input:not([type=file])")) row.querySelector("[name$=_alt]").focus();
    changed();
  }

  async function upload(file, kind, placeholder) {
    try {
      if (kind !== "media" && file.type.startsWith("video/")) throw new Error("An article takes only images.");
      const row = parsed(await sendFile(form, file, kind)).body.firstElementChild;
      if (kind !== "body") return attach(row, kind);
      uploaded.set(placeholder, `media:${row.querySelector("[name=media]").value}`);
      await composed();
      replaceInPlace(body, placeholder, uploaded.get(placeholder));
    } catch (error) {
      failures.push(error.message.includes(file.name) ? error.message : `${file.name}: ${error.message}`);
      await composed();
      const image = kind === "body" && body.value.match(String.raw`!\[[^[\]]*]\(${placeholder}\)\n{0,2}`);
      if (image) replaceInPlace(body, image[0], "");
    }
  }

  // An image has its place in the body at once, so that its alt text can be typed while it is sent.
  async function uploadAll(files, kind) {
    if (!files.length) return;
    const placeholders = files.map(() => `uploading-${randomId()}`);
    if (kind === "body") insertImages(placeholders);
    if (uploading++ === 0) failures = [];
    for (const [at, file] of files.entries()) await upload(file, kind, placeholders[at]);
    if (--uploading === 0) finish();
  }

  function finish() {
    const button = pressedMeanwhile;
    pressedMeanwhile = null;
    waiting.hidden = true;
    if (button && failures.length) failures.push("Nothing was saved.");
    tell(form.querySelector("[data-refusal]"), failures.join(" "));
    if (button && !failures.length) form.requestSubmit(button);
  }

  // Saving waits for the uploads, or the post would go without them.
  form.addEventListener("submit", (event) => {
    if (!uploading) return;
    event.preventDefault();
    pressedMeanwhile = event.submitter ?? primary;
    waiting.hidden = false;
  });
  addEventListener("beforeunload", (event) => uploading && event.preventDefault());

  on("change", "[data-upload]", (input) => {
    const files = [...input.files];
    input.value = "";
    uploadAll(files, input.dataset.upload);
  });

  const kindAt = (element) =>
    element.closest("[data-editor]") ? "body" : (element.closest("section")?.querySelector("[data-items]")?.dataset.items ?? null);

  form.addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // A word processor puts a picture of the copied words beside them.
    const isText = types.includes("text/html") && event.clipboardData.getData("text/plain").trim();
    if (!files.length || isText || !kindAt(event.target)) return;
    event.preventDefault();
    uploadAll([...files], kindAt(event.target));
  });

  // A file that misses is ignored, or the browser would leave the page to show it.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      const kind = form.contains(event.target) && kindAt(event.target);
      form.querySelector(".dropping")?.classList.remove("dropping");
      if (!kind) event.dataTransfer.dropEffect = "none";
      else if (type === "dragover") event.target.closest("[data-editor], section").classList.add("dropping");
      else if (type === "drop") uploadAll([...event.dataTransfer.files], kind);
    });
  }

  const dialog = document.getElementById("uploads");
  const list = dialog.querySelector("[data-uploads]");
  const problem = dialog.querySelector("[role=alert]");
  let latest = 0;

  // Each page after the first takes the place of the button that asked for it.
  async function browse(more) {
    const mine = ++latest;
    const query = new URLSearchParams({ for: dialog.dataset.kind, cursor: more?.dataset.more ?? "" });
    try {
      const page = parsed(await (await request(`${list.dataset.uploads}?${query}`)).text());
      if (mine !== latest) return;
      const first = page.querySelector("[data-choose]:enabled");
      more?.remove();
      list.append(...page.body.childNodes);
      if (more) first?.focus();
      tell(problem, "");
    } catch (error) {
      tell(problem, error.message);
    }
  }

  on("click", "[data-browse]", (button) => {
    dialog.dataset.kind = button.dataset.browse;
    list.replaceChildren();
    dialog.showModal();
    browse();
  });
  on("click", "[data-more]", browse);
  on("click", "[data-choose]", (button) => {
    const row = document.importNode(button.nextElementSibling.content.firstElementChild, true);
    dialog.close();
    if (dialog.dataset.kind === "body") insertImages([`media:${button.dataset.choose}`], row.querySelector("[name$=_alt]").value);
    else attach(row, dialog.dataset.kind);
  });
}
