// Hands a manual post's files to the phone's share sheet, which leads to its photos and to the network's app.
"use strict";

const canShareFiles = navigator.canShare?.({ files: [new File([""], "a.jpg", { type: "image/jpeg" })] });
document.documentElement.classList.toggle("can-share", Boolean(canShareFiles));

const fetchedFiles = new WeakMap();

async function fileAt(link) {
  const response = await request(link.href);
  const [, name] = response.headers.get("Content-Disposition").match(/filename="(.+)"/);
  const content = await response.blob();
  return new File([content], name, { type: content.type });
}

on("click", "[data-share]", async (button) => {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = "true";
  const label = button.lastElementChild;
  const wasFetched = fetchedFiles.has(button);
  label.dataset.words ??= label.textContent;
  try {
    if (!wasFetched) {
      label.textContent = "Fetching…";
      const links = [...button.closest(".by-hand").querySelectorAll("a[download]")];
      fetchedFiles.set(button, await Promise.all(links.map(fileAt)));
    }
    label.textContent = label.dataset.words;
    await navigator.share({ files: fetchedFiles.get(button) });
  } catch (error) {
    label.textContent = label.dataset.words;
    // A browser opens the sheet only just after a tap, and a video may take longer than that to arrive.
    if (!fetchedFiles.has(button)) toast(error.message);
    else if (error.name === "NotAllowedError" && !wasFetched) label.textContent = "Ready: press again to share";
    else if (error.name !== "AbortError") toast("This browser would not share that. Save each file instead.");
  } finally {
    button.ariaBusy = null;
  }
});
