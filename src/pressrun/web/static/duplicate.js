// Each workspace has its own channels to choose from.
"use strict";

function showChannels() {
  const chosen = document.querySelector("#destination option:checked");
  if (chosen && !chosen.defaultSelected) location.replace(`?into=${chosen.value}`);
}
on("change", "#destination select", showChannels);
showChannels(); // one may have been chosen before this script arrived
