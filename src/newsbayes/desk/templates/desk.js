"use strict";
const $ = selector => document.querySelector(selector);
const all = selector => [...document.querySelectorAll(selector)];
const failure = $("#failure");
let isBusy = false, several = null, place = 0, poll;

// The reply, or null if the desk refused. The desk keeps a repeated request once, so one that may
// not have arrived is sent again until it has. Meanwhile the page says so, and takes no other.
async function post(path, body) {
  if (isBusy) return null;
  document.body.ariaBusy = isBusy = true;
  try {
    for (let wait = 500; ; wait = Math.min(2 * wait, 3000)) {
      let cause = "";
      try {
        const reply = await fetch(path, {
          method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(10000),
          headers: { "Content-Type": "application/json" },
        });
        const text = await reply.text();
        failure.hidden = reply.ok;
        if (reply.ok) return text;
        if (reply.headers.get("Content-Type")?.startsWith("text/plain")) cause = text;
        if (reply.status < 500) {
          failure.textContent = `${failure.dataset.refused} ${cause}`;
          return null;
        }
      } catch { /* the connection dropped */ }
      failure.textContent = `${failure.dataset.retrying} ${cause}`;
      failure.hidden = false;
      await new Promise(resume => setTimeout(resume, wait));
    }
  } finally {
    document.body.ariaBusy = isBusy = false;
  }
}

function show(card) {
  if (card === null) return;
  if (card) {
    $("#card").outerHTML = card;
    scrollTo(0, 0);
  }
  // A guess of several classes comes ready to save, so that Enter confirms them all.
  const given = all("#likeliest button").slice(0, $("#likeliest")?.dataset.given);
  several = given.length > 1 ? given.map(one => one.dataset.class) : null;
  clearTimeout(poll);
  const seconds = $("#card").dataset.poll;
  if (seconds) poll = setTimeout(lookAgain, 1000 * seconds);
  else offer();
}

async function lookAgain() {
  const before = $("#card"), reply = await fetch("/next").catch(() => null);
  if (reply?.status === 401) return location.reload();
  const card = reply?.ok ? await reply.text() : "";
  if (before === $("#card")) show(isBusy ? "" : card);
}

async function step(path, about, more) {
  const { article, turn } = about.dataset;
  show(await post(path, { article, turn, ...more }));
}

const answer = labels => step("/answer", $("#card"), { labels });
const options = () => all(".options:not([hidden]) button");

// Lists the likeliest classes, or those that match what is typed.
function offer() {
  const typed = $("#typed").value.normalize("NFKC").toLowerCase().replace(/[\s'/]/g, "");
  const rank = ({ dataset: { find } }) =>
    [` ${typed} `, ` ${typed}`, typed].findIndex(form => ` ${find} `.includes(form));
  const found = typed ? all("#all button").filter(one => rank(one) >= 0) : [];
  found.sort((a, b) => rank(a) - rank(b) || a.dataset.class.length - b.dataset.class.length);
  $("#matches").replaceChildren(...found.slice(0, 9).map(option));
  $("#matches").hidden = !typed;
  $("#likeliest").hidden = !!typed;
  place = 0;
  paint();
  if (matchMedia("(hover: hover)").matches) $("#typed").focus({ preventScroll: true });
}

function option(source, index) {
  const [button, key, name] = ["button", "kbd", "span"].map(tag => document.createElement(tag));
  key.textContent = index + 1;
  name.textContent = button.dataset.class = source.dataset.class;
  button.append(key, name);
  return button;
}

function paint() {
  const isSaving = several?.length > 0 && !$("#typed").value;
  options().forEach((one, index) => one.classList.toggle("first", index === place && !isSaving));
  for (const one of all("[data-class]")) one.ariaPressed = !!several?.includes(one.dataset.class);
  $("#several").ariaPressed = !!several;
  $("#save").hidden = !isSaving;
  $("#save span").textContent = several?.join(" + ") ?? "";
}

function pick(button, isAdding) {
  if (!button || isBusy) return;
  const name = button.dataset.class;
  if (name === $("#none").dataset.class || !(several || isAdding)) return answer([name]);
  several ??= [];
  several = several.includes(name) ? several.filter(other => other !== name) : [...several, name];
  $("#typed").value = "";
  offer();
}

const actions = {
  save: () => answer(several),
  skip: () => step("/skip", $("#card")),
  undo: () => step("/undo", $("#undo")),
  several: () => { several = several ? null : []; offer(); },
};

// What a key does, if anything. Letters are left for typing, so no key that acts is one.
function actionOf({ key, code, shiftKey, target }) {
  const typed = $("#typed")?.value, press = id => $(`#${id}`) && actions[id];
  if (key === "ArrowLeft" && !typed) return press("undo");
  if (typed === undefined) return;
  const digit = /^(Digit|Numpad)(\d)$/.exec(code)?.[2] ?? /^\d$/.exec(key)?.[0];
  if (key === "+" || key === "=") return actions.several;
  if (digit === "0") return () => pick($("#none"));
  if (digit) return () => pick(options()[digit - 1], shiftKey);
  if (key === "ArrowRight" && !typed) return press("skip");
  if (key === "Escape") return () => { $("#typed").value = ""; several = null; offer(); };
  if (key === "Enter" && !target.closest("a, button, summary"))
    return several?.length && !typed ? actions.save : () => pick(options()[place], shiftKey);
}

addEventListener("keydown", event => {
  if (!$("#card") || event.isComposing || event.keyCode === 229) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const box = $("#typed"), way = { ArrowDown: 1, ArrowUp: -1, " ": 6 }[event.key];
  if (box && way && !event.target.closest("a, button, summary")) {
    event.preventDefault();
    if (!box.value) return scrollBy(0, 80 * way);
    place = Math.max(0, Math.min(place + way % 6, options().length - 1));
    return paint();
  }
  const action = actionOf(event);
  if (action) {
    event.preventDefault();
    if (!event.repeat && !isBusy) action(); // a key that is held down must not answer unseen articles
  } else if (/^\p{L}$/u.test(event.key)) box?.focus();
});

addEventListener("input", event => event.target.id === "typed" && offer());

addEventListener("click", event => {
  const button = event.target.closest("button");
  if (!button || event.detail > 1) return; // the second of a double click would hit the next article
  if (button.dataset.class) pick(button, event.shiftKey);
  else if (button.dataset.post) send(button);
  else if (!isBusy) actions[button.id]?.();
});

async function send({ dataset }, fields) {
  const body = { ...JSON.parse(dataset.body), ...fields };
  if (await post(dataset.post, body) !== null) location.reload();
}

addEventListener("submit", event => {
  if (!event.target.dataset.post) return;
  event.preventDefault();
  send(event.target, Object.fromEntries(new FormData(event.target)));
});

$("#own")?.addEventListener("submit", async event => {
  event.preventDefault();
  const classes = new FormData(event.target).getAll("classes");
  if (await post("/classes", { classes }) !== null) location.assign("/");
});

addEventListener("beforeunload", event => isBusy && event.preventDefault());
if ($("#card")) show("");
