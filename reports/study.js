"use strict";

const $ = (id) => document.getElementById(id);
const study = JSON.parse($("study").textContent);
const rates = study.design === "rate";

function parameter(name) {
  const value = new URLSearchParams(location.search).get(name)?.trim() ?? "";
  return value.includes("{{") ? "" : value; // a placeholder that Prolific did not fill
}

const givenId = parameter("PROLIFIC_PID") || parameter("rater");
const storageKey = `study/${study.id}/${givenId}`;
const bytesOf = (text) => new TextEncoder().encode(text);

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

// Whole numbers below a limit, decided by the text alone.
function seeded(text) {
  let state = crc32(bytesOf(text));
  return (limit) => {
    let mixed = (state = (state + 0x9e3779b9) | 0);
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) % limit;
  };
}

function newRater() {
  const rater = givenId || `anonymous-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;
  const draw = seeded(study.id + rater);
  const drawn = draw(study.lists.length);
  const wanted = /^[1-9]\d{0,8}$/.test(parameter("list")) ? parameter("list") - 1 : drawn;
  const trials = study.lists[wanted % study.lists.length];
  const order = trials.map((_, index) => index);
  for (let last = order.length - 1; last > 0; last--) {
    const other = draw(last + 1);
    [order[last], order[other]] = [order[other], order[last]];
  }
  return {
    consented: false,
    step: 0,
    // As hifibench/study/codes.py reads it.
    submission: {
      study: study.id,
      rater,
      platform: { STUDY_ID: parameter("STUDY_ID"), SESSION_ID: parameter("SESSION_ID") },
      list_number: wanted % study.lists.length,
      order,
      answers: trials.map((trial) => Array(trial.questions).fill(null)),
      milliseconds: trials.map(() => 0),
    },
  };
}

function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    $("unsaved").hidden = false;
  }
}

const state = withStorage((storage) => JSON.parse(storage.getItem(storageKey))) ?? newRater();
const own = state.submission;
const keep = () => withStorage((storage) => storage.setItem(storageKey, JSON.stringify(state)));

// A screen has all of a trial's sliders, or one of its picks.
const screens = own.order.flatMap((index) => {
  const trial = study.lists[own.list_number][index];
  const all = [...Array(trial.questions).keys()];
  return (rates ? [all] : all.map((one) => [one])).map((asked) => ({ index, trial, asked }));
});
let shownAt = null; // null until the pictures have loaded

function question(trial, number) {
  const isInstructed = trial.last && number === trial.questions - 1;
  return isInstructed ? { text: trial.last, low: "Left", high: "Right" } : study.questions[number];
}

function answer(index, number, value) {
  own.answers[index][number] = value;
  $("problem").textContent = "";
  keep();
}

const isShortcut = (event) => event.ctrlKey || event.metaKey || event.altKey;
const copyOf = (template) => $(template).content.firstElementChild.cloneNode(true);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

function picture(name, caption) {
  const label = copyOf("picture");
  Object.assign(label.firstElementChild, { src: `${study.folder}/${name}`, alt: "" });
  label.lastElementChild.textContent = caption;
  return label;
}

function slider({ index, trial }, number) {
  const box = copyOf("slider");
  const input = box.querySelector("input");
  for (const [part, text] of Object.entries(question(trial, number))) {
    box.querySelector(`.${part}`).textContent = text;
  }
  const display = (value) => {
    if (value !== null) input.value = value;
    input.classList.toggle("unset", value === null);
    input.ariaValueText = box.querySelector(".value").textContent = value ?? "not set";
  };
  const set = (value) => {
    answer(index, number, value);
    display(value);
  };
  input.oninput = () => set(input.valueAsNumber);
  // A press on the hidden thumb changes nothing, and so fires no input.
  input.onpointerup = input.oninput;
  input.onkeydown = (event) => {
    if (/^[1-9]$/.test(event.key) && !isShortcut(event)) set(10 * event.key);
  };
  display(own.answers[index][number]);
  return box;
}

function choices({ index, trial }, number) {
  const heading = element("h2", { textContent: question(trial, number).text, tabIndex: -1 });
  const group = element("div", { className: "choices", role: "radiogroup" });
  group.ariaLabel = heading.textContent;
  trial.results.forEach((name, position) => {
    const label = picture(name, ` Result ${position + 1}`);
    const input = element("input", { type: "radio", name: "pick" });
    input.checked = own.answers[index][number] === position;
    input.onchange = () => answer(index, number, position);
    label.lastElementChild.prepend(input);
    group.append(label);
  });
  return [heading, group];
}

async function showTrial(screen) {
  const { trial, asked } = screen;
  Object.assign($("progress"), { max: screens.length, value: state.step });
  $("count").textContent = `${state.step + 1} of ${screens.length}`;
  $("questions").replaceChildren();
  $("pictures").replaceChildren(
    ...(trial.source ? [picture(trial.source, "Source")] : []),
    picture(trial.target, "Target"),
    ...(rates ? [picture(trial.results[0], "Result")] : []),
  );
  const controls = rates ? asked.map((n) => slider(screen, n)) : choices(screen, asked[0]);
  const images = [$("pictures"), ...controls].flatMap((part) => [...part.querySelectorAll("img")]);
  try {
    await Promise.all(images.map((image) => image.decode()));
  } catch {
    $("problem").textContent = "A picture did not load. Reload the page to go on from here.";
    return;
  }
  $("questions").replaceChildren(...controls);
  $("questions").querySelector("h2, input").focus({ preventScroll: true });
  shownAt = performance.now();
}

function code() {
  const content = bytesOf(JSON.stringify(own));
  const binary = (value, length) => value.toString(2).padStart(length, "0");
  const bits = [...content].map((byte) => binary(byte, 8)).join("") + binary(crc32(content), 32);
  const letter = (five) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[parseInt(five.padEnd(5, "0"), 2)];
  return study.marks.join(bits.replace(/.{1,5}/g, letter));
}

function show() {
  const part = !state.consented ? "consent" : state.step < screens.length ? "trial" : "done";
  for (const id of ["consent", "trial", "done"]) $(id).hidden = id !== part;
  shownAt = null;
  scrollTo(0, 0);
  if (part === "trial") return showTrial(screens[state.step]);
  if (part === "done") $("code").value = code();
  $(part).querySelector("h1").focus();
}

$("consent").onsubmit = (event) => {
  event.preventDefault();
  state.consented = true;
  keep();
  show();
};

$("trial").onsubmit = (event) => {
  event.preventDefault();
  if (shownAt === null) return;
  const { index, asked } = screens[state.step];
  const open = asked.findIndex((number) => own.answers[index][number] === null);
  if (open >= 0) {
    $("problem").textContent = rates ? "Please set every slider." : "Please choose a result.";
    return $("questions").querySelectorAll("input")[open].focus();
  }
  own.milliseconds[index] += Math.round(performance.now() - shownAt);
  Object.assign(own, { finished: Date.now(), viewport: [innerWidth, innerHeight] });
  state.step++;
  keep();
  show();
};

document.onkeydown = (event) => {
  if (shownAt === null || isShortcut(event)) return;
  if (event.key === "Enter") {
    event.preventDefault();
    if (!event.repeat) $("trial").requestSubmit();
  } else if (!rates && /^[1-9]$/.test(event.key)) {
    $("questions").querySelectorAll("input")[event.key - 1]?.click();
  }
};

// The completion link carries no answers, so it waits until they have been taken.
const offerCompletion = () => $("completion")?.removeAttribute("hidden");

$("save").onclick = () => {
  const href = URL.createObjectURL(new Blob([code() + "\n"], { type: "text/plain" }));
  const name = `answers-${crc32(bytesOf(own.rater)).toString(16)}.txt`;
  element("a", { href, download: name }).click();
  offerCompletion();
};
$("copy").onclick = () => {
  $("code").select();
  // The clipboard's newer interface is absent on plain http.
  $("copied").textContent = document.execCommand("copy") ? "Copied." : "Copy the selected text.";
  offerCompletion();
};
$("code").oncopy = offerCompletion;
$("again").hidden = Boolean(givenId);
$("again").onclick = () => {
  if (!confirm("This deletes these answers from the browser. Have they been handed in?")) return;
  withStorage((storage) => storage.removeItem(storageKey));
  location.reload();
};
// Another tab has gone on, and this one would write its older answers over those.
onstorage = (event) => event.key === storageKey && location.reload();

$("length").textContent = screens.length;
show();
