// The unsaved copies that this browser keeps for the person who is signed in. It builds on app.js.
"use strict";

const unsaved = {
  prefix: `pressrun unsaved ${document.currentScript.dataset.person} `,
  // As long as the server remembers a form's key by default, and so knows whether the form was saved.
  lastsMs: 30 * 24 * 60 * 60 * 1000,

  // Newest first. Anyone's that is too old goes, so that a person who never returns leaves nothing behind.
  all() {
    const copies = [];
    try {
      for (const key of Object.keys(localStorage).filter((key) => key.startsWith("pressrun unsaved "))) {
        const copy = JSON.parse(localStorage.getItem(key));
        if (Date.now() - copy.at > this.lastsMs) localStorage.removeItem(key);
        else if (key.startsWith(this.prefix)) copies.push(copy);
      }
    } catch {
      // The browser allows no storage, which the composer says once there is something to keep.
    }
    return copies.sort((one, other) => other.at - one.at);
  },

  // Returns false if the browser's storage is off or full.
  keep(copy) {
    try {
      localStorage.setItem(this.prefix + copy.id, JSON.stringify(copy));
      return true;
    } catch {
      return false;
    }
  },

  discard(id) {
    try {
      localStorage.removeItem(this.prefix + id);
    } catch {
      // Without storage, nothing was kept.
    }
  },
};

// Whoever uses this browser next must not find them.
{
  const signOut = document.querySelector("form[action='/signout']");
  signOut?.addEventListener("submit", (event) => {
    dispatchEvent(new Event("keepnow"));
    const titles = unsaved.all().map((copy) => `\n• ${copy.title}`);
    if (titles.length && !confirm(`Sign out, and discard what you have not saved?\n${titles.join("")}`)) event.preventDefault();
  });
  signOut?.addEventListener("saved", () => {
    for (const copy of unsaved.all()) unsaved.discard(copy.id);
    dispatchEvent(new Event("signedout"));
  });
}
