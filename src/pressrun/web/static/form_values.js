// Reading all of a form's fields, and putting them back. It knows no field by name, so a new one needs nothing.
"use strict";

const formValues = {
  // These belong to one visit, and replacing someone's version has to be chosen each time.
  leftOut: ["csrf", "back", "overwrite"],

  isTicked: (field) => ["checkbox", "radio"].includes(field.type),

  fields(form) {
    const byName = new Map();
    for (const field of form.querySelectorAll(":is(input:not([type=file], [type=password]), select, textarea)[name]")) {
      if (this.leftOut.includes(field.name)) continue;
      if (!byName.has(field.name)) byName.set(field.name, []);
      byName.get(field.name).push(field);
    }
    return byName;
  },

  // The names that a person cannot change, such as the form's key and its version.
  fixed(form) {
    const isFixed = (field) => field.type === "hidden" && !field.closest("[data-items]");
    return [...this.fields(form)].filter(([, fields]) => fields.every(isFixed)).map(([name]) => name);
  },

  // The values of each name.
  read(form) {
    const values = (field) => {
      if (field.selectedOptions) return [...field.selectedOptions].map((option) => option.value);
      return this.isTicked(field) && !field.checked ? [] : [field.value];
    };
    return Object.fromEntries([...this.fields(form)].map(([name, fields]) => [name, fields.flatMap(values)]));
  },

  differing(one, other) {
    const names = [...new Set([...Object.keys(one), ...Object.keys(other)])];
    const text = (values = []) => JSON.stringify(values.some(Boolean) ? values : []);
    return names.filter((name) => text(one[name]) !== text(other[name]));
  },

  // The markup of the rows that a person adds and removes, which a page that is loaded afresh may lack.
  rows(form) {
    const lists = [...form.querySelectorAll("[data-items]")].map((list) => [list.dataset.items, list.innerHTML]);
    const ticked = [...form.querySelectorAll("[data-channel]:has([name=channel]:checked)")];
    return { lists: Object.fromEntries(lists), channels: ticked.map((row) => row.outerHTML).join("") };
  },

  // Puts back these names, and with them the whole of each list that holds one.
  write(form, values, rows, names) {
    const wanted = new Set(names);
    const namesIn = (element) => [...element.querySelectorAll("[name]")].map((field) => field.name);
    for (const list of form.querySelectorAll("[data-items]")) {
      const kept = parsed(rows.lists[list.dataset.items] ?? list.innerHTML).body;
      const own = [...namesIn(list), ...namesIn(kept)];
      if (!own.some((name) => wanted.has(name))) continue;
      list.replaceChildren(...kept.children);
      for (const name of own) wanted.add(name);
    }
    const channels = form.querySelector("[data-channels]");
    for (const row of [...parsed(rows.channels).body.children]) {
      const present = channels?.querySelector(`[data-channel="${CSS.escape(row.dataset.channel)}"]`);
      if (!present) channels?.append(row);
    }
    for (const [name, fields] of this.fields(form)) {
      if (wanted.has(name)) fields.forEach((field, at) => this.set(field, values[name] ?? [], at));
    }
  },

  set(field, values, at) {
    if (this.isTicked(field)) field.checked = field.disabled ? field.checked : values.includes(field.value);
    else if (field.multiple && field.options) for (const option of field.options) option.selected = values.includes(option.value);
    else if (!field.options || [...field.options].some((option) => option.value === values[at])) field.value = values[at] ?? "";
  },
};
