// Sending a file from the composer, with a bar that shows how far it has come. It builds on app.js.
"use strict";

const ASK_EVERY_MS = 700;

// Like fetch, which cannot tell how much it has sent.
function sendTelling(tellSent) {
  return (address, { method, body, headers }) =>
    new Promise((resolve, reject) => {
      const call = new XMLHttpRequest();
      call.open(method, address);
      for (const header of Object.entries(headers)) call.setRequestHeader(...header);
      call.upload.onprogress = (event) => tellSent(event.loaded / event.total);
      call.onload = () => resolve(new Response(call.response, { status: call.status }));
      call.onerror = reject;
      call.send(body);
    });
}

// Resolves to the markup of the upload's row.
async function sendFile(form, file, kind) {
  const bar = document.getElementById("sending").content.firstElementChild.cloneNode(true);
  form.querySelector(kind === "body" ? "[data-editor] .below" : `.buttons:has([data-upload=${kind}])`).after(bar);
  function show(doing, done) {
    bar.querySelector("span").textContent = `${doing} ${file.name}`;
    if (done == null) bar.querySelector("progress").removeAttribute("value");
    else bar.querySelector("progress").value = done;
  }

  const key = randomId();
  function fields(more) {
    const body = new FormData();
    const all = { csrf: form.elements.csrf.value, key, ...more };
    for (const entry of Object.entries(all)) body.set(...entry);
    return body;
  }
  async function watchConversion() {
    const answer = await request(`${form.dataset.uploadTo}/progress`, fields()).catch(() => null);
    const done = (await answer?.json())?.done;
    if (done != null) show("Converting", done);
    if (bar.isConnected) setTimeout(watchConversion, ASK_EVERY_MS);
  }
  function sent(share) {
    if (share < 1) return show("Sending", share);
    show("Storing");
    setTimeout(() => bar.isConnected && watchConversion(), ASK_EVERY_MS);
  }

  show("Sending", 0);
  try {
    return await (await request(form.dataset.uploadTo, fields({ for: kind, file }), sendTelling(sent))).text();
  } finally {
    bar.remove();
  }
}
