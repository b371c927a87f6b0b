// Checking and importing a spreadsheet. The file stays in the form, and the reply is lines of progress.
"use strict";

const form = document.getElementById("import");
const result = document.getElementById("result");
const progress = document.getElementById("progress");

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  // A broken connection ends the lines early, which the caller notices.
  const next = () => reader.read().catch(() => ({ done: true }));
  for (let read = await next(); !read.done; read = await next()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function show(words, done, rows) {
  progress.hidden = false;
  progress.firstElementChild.textContent = words;
  if (rows) Object.assign(progress.lastElementChild, { max: rows, value: done });
  else progress.lastElementChild.removeAttribute("value");
}

async function send(body) {
  show("Reading the file…");
  // A browser will not send a file that was saved again, and reports that as a lost connection.
  await body.get("file").slice(0, 1).arrayBuffer().catch(() => {
    throw new Error("The file has changed since you chose it. Choose it again.");
  });
  for await (const { html, error, stage, done, rows } of events(await request(location.pathname, body))) {
    if (error) throw new Error(error);
    if (html) return parsed(html).body.childNodes;
    show(`${stage === "saving" ? "Saving" : "Checking"}: ${done} of ${rows} rows`, done, rows);
  }
  throw new Error("The connection was lost, and some rows may be saved. Check the file again to add the rest: no row is imported twice.");
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  const refusal = form.querySelector("[data-refusal]");
  // Nothing can be changed meanwhile, so the preview is always of what the form holds.
  const controls = [...form.elements];
  for (const control of controls) control.disabled = true;
  tell(refusal, "");
  try {
    result.replaceChildren(...(await send(body)));
    result.focus();
  } catch (error) {
    result.replaceChildren();
    tell(refusal, error.message);
  }
  for (const control of controls) control.disabled = false;
  progress.hidden = true;
});

form.addEventListener("change", ({ target }) => {
  if (target.name === "file") result.replaceChildren();
  if (target.name && form.elements.file.files.length) form.requestSubmit();
});

// Otherwise choosing the same file after correcting it would count as no change.
form.elements.file.addEventListener("click", ({ target }) => {
  target.value = "";
  result.replaceChildren();
});
