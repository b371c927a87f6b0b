// Approving leads to the next post, whose button may be in the same place. The second half of a double click
// must not approve that one unread.
"use strict";

const approve = document.querySelector("button[name=approve]");
if (approve) {
  approve.disabled = true;
  setTimeout(() => (approve.disabled = false), 800);
}
