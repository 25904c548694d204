// A subscription in STOMP over WebSocket. Event streams would use up the six connections that all tabs share for a host.

import { brokerUrl } from "./api.js";
import { token } from "./session.js";

/** The broker ends the subscription of a page that has frozen or lost its network. */
const HEARTBEAT_MILLIS = 2000;

const ESCAPES = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", ":": "\\c" };
const UNESCAPES = Object.fromEntries(Object.entries(ESCAPES).map(([plain, escaped]) => [escaped, plain]));
const FRAME_HEADERS = ["destination", "subscription", "message-id", "content-length"];
const TOPIC_PREFIX = "/topic/";
const LINE_FEED = 10;

const escape = (text) => text.replace(/[\\\n\r:]/g, (plain) => ESCAPES[plain]);
const unescape = (text) => text.replace(/\\./g, (escaped) => UNESCAPES[escaped] ?? escaped);
const decoder = new TextDecoder();

function frame(command, headers) {
  const lines = Object.entries(headers).filter(([, value]) => value).map(([name, value]) => `${name}:${value}\n`);
  return `${command}\n${lines.join("")}\n\0`;
}

/** The frame that starts the bytes, with its `length`, or null if it is not all there. */
function firstFrame(bytes) {
  const start = bytes.findIndex((byte) => byte !== LINE_FEED);
  const headEnd = bytes.findIndex((byte, at) => at > start && byte === LINE_FEED && bytes[at + 1] === LINE_FEED);
  if (start < 0 || headEnd < 0) return null;
  const [command, ...lines] = decoder.decode(bytes.subarray(start, headEnd)).split("\n");
  const headers = Object.fromEntries(lines.map((line) => line.split(/:(.*)/s, 2).map(unescape)));
  const bodyStart = headEnd + 2;
  const bodyEnd = "content-length" in headers ? bodyStart + Number(headers["content-length"]) : bytes.indexOf(0, bodyStart);
  if (bodyEnd < 0 || bodyEnd >= bytes.length) return null;
  return { command, headers, body: decoder.decode(bytes.subarray(bodyStart, bodyEnd)), length: bodyEnd + 1 };
}

function toEvent({ headers, body }) {
  const own = Object.entries(headers).filter(([name]) => !FRAME_HEADERS.includes(name));
  return { topic: headers.destination.slice(TOPIC_PREFIX.length), headers: Object.fromEntries(own), body, time: Date.now() };
}

/** Runs until `signal` aborts or the connection ends. Then it gives the reason. */
export function subscribe({ topic, where, signal, onSubscribed, onEvent }) {
  const socket = new WebSocket(brokerUrl("").href.replace(/^http/, "ws"), "v12.stomp");
  socket.binaryType = "arraybuffer";
  const heartbeat = setInterval(() => socket.readyState === WebSocket.OPEN && socket.send("\n"), HEARTBEAT_MILLIS / 2);
  let unread = new Uint8Array();
  let reason = "the connection was lost";

  function handle(received) {
    if (received.command === "MESSAGE") onEvent(toEvent(received));
    else if (received.command === "RECEIPT") onSubscribed();
    else if (received.command === "ERROR") reason = received.headers.message;
    else socket.send(frame("SUBSCRIBE", { id: "1", destination: escape(TOPIC_PREFIX + topic), selector: escape(where), receipt: "1" }));
  }

  socket.onopen = () =>
    socket.send(frame("CONNECT", { "accept-version": "1.2", host: location.hostname, passcode: token(), "sluice-drop-oldest": "true", "heart-beat": `${HEARTBEAT_MILLIS},0` }));

  socket.onmessage = ({ data }) => {
    const more = typeof data === "string" ? new TextEncoder().encode(data) : new Uint8Array(data);
    const joined = new Uint8Array(unread.length + more.length);
    joined.set(unread);
    joined.set(more, unread.length);
    unread = joined;
    for (let received; !signal.aborted && (received = firstFrame(unread)); unread = unread.subarray(received.length)) handle(received);
  };

  return new Promise((resolve) => {
    const end = () => {
      clearInterval(heartbeat);
      socket.close();
      resolve(reason);
    };
    socket.onclose = end;
    signal.addEventListener("abort", end);
  });
}
