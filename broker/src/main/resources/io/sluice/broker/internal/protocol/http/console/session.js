// Who is signed in. The broker's token for the session is kept for all tabs, and the password never is.

const TOKEN = "sluice-token";

/** `user` is undefined on a broker without users. */
export const session = { user: undefined, admin: false };

export const token = () => localStorage.getItem(TOKEN);

export const keepToken = (text) => (text ? localStorage.setItem(TOKEN, text) : localStorage.removeItem(TOKEN));

/** Another tab has signed in or out. */
export const onTokenChange = (listener) => addEventListener("storage", ({ key }) => key === TOKEN && listener());

/** The broker decides. This and `mayChange` only spare the user a button that would be refused. */
export const isAdmin = () => session.admin || session.user === undefined;

export const mayChange = ({ owner }) => isAdmin() || owner === session.user;
