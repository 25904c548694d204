// Starts the console, and moves between the sign-in page and the views.

import { get, request, sessionEvents } from "./api.js";
import { byId, update } from "./dom.js";
import { sentence } from "./format.js";
import { startMonitor } from "./monitor.js";
import { showPage, startRouter } from "./router.js";
import { keepToken, onTokenChange, session, token } from "./session.js";
import { openSession, signInView } from "./sign-in.js";
import { startTheme } from "./theme.js";

/** Aborts all that runs for the user who is signed in. */
let running = new AbortController();

function enter({ user, admin }) {
  running.abort();
  running = new AbortController();
  Object.assign(session, { user, admin });
  document.body.classList.add("has-session");
  update(byId("user"), user);
  byId("sign-out").hidden = user === undefined;
  startMonitor(running.signal);
  startRouter(running.signal);
}

function signedIn(opened) {
  keepToken(opened.token);
  enter(opened);
}

/** The address stays, so the user comes back to the same view. */
function askToSignIn(reason) {
  running.abort();
  document.body.classList.remove("has-session");
  showPage("Sign in", signInView(reason, signedIn));
  byId("view").querySelector("input").focus();
}

function resume() {
  const entered = token() ? get(["console", "session"]).then(enter) : openSession().then(signedIn);
  entered.catch((error) => {
    // A token that is refused has ended the session, and the page already says so.
    if (error.status !== 401) askToSignIn(sentence(error.message));
    else if (!document.querySelector(".sign-in")) askToSignIn();
  });
}

sessionEvents.addEventListener("ended", () => {
  const hadToken = token() !== null;
  keepToken(null);
  askToSignIn(hadToken && "Your session has ended: it expired, the broker restarted, or your password changed.");
});

byId("sign-out").onclick = () => {
  const authorization = `Bearer ${token()}`;
  // Forgotten first, so that signing out works while the broker is frozen.
  keepToken(null);
  askToSignIn("You have signed out.");
  request("DELETE", ["console", "session"], { authorization }).catch(() => {});
};

onTokenChange(() => (token() ? resume() : askToSignIn("The session has ended in another tab.")));
startTheme();
resume();
