// The sign-in page.

import { request } from "./api.js";
import { element } from "./dom.js";
import { field, fieldError, form } from "./form.js";
import { heading } from "./parts.js";

/** Without an `authorization`, this succeeds on a broker that has no users, or with a client certificate. */
export const openSession = (authorization = "") => request("POST", ["console", "session"], { authorization });

function authorizationOf(user, secret) {
  if (user) return `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${secret}`)))}`;
  if (/[^!-~]/.test(secret.trim())) throw fieldError("user", "a password needs a user's name");
  return secret && `Bearer ${secret.trim()}`;
}

export function signInView(reason, onSignedIn) {
  async function submit({ user, secret }) {
    const opened = await openSession(authorizationOf(user, secret)).catch((error) => {
      if (error.status !== 401) throw error;
      if (!secret) throw fieldError("secret", "give a user and a password, or a token");
      throw user ? fieldError("secret", error.message) : fieldError("user", `${error.message}; a password needs a user's name`);
    });
    onSignedIn(opened);
  }
  const fields = [
    field({ name: "user", label: "User", hint: "Not needed with a token", autocomplete: "username", wide: true }),
    field({ name: "secret", label: "Password or token", type: "password", autocomplete: "current-password", wide: true }),
  ];
  return element(
    "section.card.sign-in",
    heading("Sign in"),
    reason && element("p.warn", { role: "alert" }, reason),
    form({ fields, action: "Sign in", submit }),
    !isSecureContext && element("p.warn", "This page does not use TLS, so what you type crosses the network as plain text."),
  );
}
