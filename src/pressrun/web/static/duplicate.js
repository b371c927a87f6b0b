// Each workspace has its own channels to choose from.
"use strict";

on("change", "#destination select", (select) => location.replace(`?into=${select.value}`));
