// The broker that the tests drive, its users, and its other clients.
const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const net = require("node:net");

/** Every name and event has this in it. A page that takes it for markup gets elements that the tests look out for. */
const html = (text) => `<i>${text}</i><img src=x onerror=alert(1)>`;

const PASSWORD = "pässword";
const ROOT = "<i>root";
const ANN = "<i>ann";
const BOB = "<i>bob";

const RIGHTS = {
  [ROOT]: ["admin"],
  [ANN]: ["subscribe=shop/#", "publish=shop/ann/#"],
  [BOB]: ["subscribe=#", "max-filters=2"],
};

let passwordHash;

/** Replaces the file in one step, since the broker watches it. `edit` may change its text. */
function writeUsers(edit = (text) => text) {
  if (!passwordHash) {
    execFileSync("sluice", ["passwd", "first-user", "someone", "--admin"], { input: PASSWORD });
    passwordHash = /someone\t(\S+)/.exec(fs.readFileSync("first-user", "utf8"))[1];
  }
  const lines = Object.entries(RIGHTS).map(([name, rights]) => `${[name, passwordHash, ...rights].join("\t")}\n`);
  fs.writeFileSync("users.new", edit(lines.join("")));
  fs.renameSync("users.new", "users");
}

async function until(what, condition) {
  for (const deadline = Date.now() + 60000; !(await condition()); await new Promise((resume) => setTimeout(resume, 50))) {
    assert.ok(Date.now() < deadline, `waited in vain until ${what}`);
  }
}

class Broker {
  #sockets = [];

  constructor(child, port) {
    this.port = port;
    this.origin = `http://127.0.0.1:${port}`;
    this.signal = (name) => child.kill(name);
  }

  /** `path` is a text as it is sent, or an array of segments. */
  async send(method, path, body, { user = ROOT, headers } = {}) {
    const url = `${this.origin}/${Array.isArray(path) ? path.map(encodeURIComponent).join("/") : path}`;
    const Authorization = `Basic ${Buffer.from(`${user}:${PASSWORD}`).toString("base64")}`;
    const response = await fetch(url, { method, headers: { Authorization, ...headers }, body: typeof body === "object" ? JSON.stringify(body) : body });
    const text = await response.text();
    return { status: response.status, text, json: JSON.parse(text) };
  }

  /** As `send`, for a request that must succeed. */
  async call(...request) {
    const { status, text, json } = await this.send(...request);
    assert.equal(status, 200, text);
    return json;
  }

  get = (path) => this.call("GET", path);
  put = (path, body, user) => this.call("PUT", path, body, { user });
  has = async (path) => (await this.send("GET", path)).status === 200;
  publish = (topic, event) => this.call("POST", ["topics", topic], event, { headers: { "Sluice-Note": html("note") } });

  /** Sends the bytes on a new connection, and waits until the answer has that text or those bytes. */
  async #connect(bytes, awaited) {
    const socket = net.connect(this.port, "127.0.0.1").on("error", () => {});
    let received = Buffer.alloc(0);
    socket.on("data", (more) => (received = Buffer.concat([received, more]))).write(bytes);
    this.#sockets.push(socket);
    await until("a client is subscribed", () => received.includes(awaited));
    return socket;
  }

  /** Each subscription is STOMP's headers. */
  stomp(subscriptions, user = ROOT) {
    const frame = (command, headers) => `${command}\n${Object.entries(headers).map((pair) => `${pair.join(":")}\n`).join("")}\n\0`;
    const frames = subscriptions.map((headers, id) => frame("SUBSCRIBE", { id, receipt: id, ...headers }));
    const connect = frame("CONNECT", { "accept-version": "1.2", login: user, passcode: PASSWORD });
    return this.#connect(connect + frames.join(""), `receipt-id:${frames.length - 1}\n`);
  }

  /** A stored session of MQTT 3.1.1, with one subscription of QoS 1. Its packets must have less than 128 bytes. */
  mqtt(clientId, topic, user = ROOT) {
    const text = (value) => [0, Buffer.byteLength(value), ...Buffer.from(value)];
    const packet = (type, bytes) => [type, bytes.length, ...bytes];
    const connect = packet(0x10, [...text("MQTT"), 4, 0xc0, 0, 0, ...text(clientId), ...text(user), ...text(PASSWORD)]);
    const subscribe = packet(0x82, [0, 1, ...text(topic), 1]);
    return this.#connect(Buffer.from([...connect, ...subscribe]), Buffer.from([0x90, 3, 0, 1, 1]));
  }

  /** Removes what a test has made. */
  async clear() {
    this.#sockets.splice(0).forEach((socket) => socket.destroy());
    for (const [kind, key] of [["sessions", "client_id"], ["rules", "name"], ["queues", "name"], ["sets", "name"]]) {
      for (const row of (await this.get(kind))[kind]) await this.send("DELETE", [kind, row[key]]);
    }
  }
}

async function startBroker(...options) {
  const child = spawn("sluice", ["serve", "--port", "0", ...options], { stdio: ["ignore", "pipe", fs.openSync("broker.log", "a")] });
  process.on("exit", () => child.kill("SIGKILL"));
  let said = "";
  child.stdout.on("data", (more) => (said += more));
  await until("the broker listens", () => said.includes("\n") || child.exitCode !== null);
  assert.match(said, /listening on/, fs.readFileSync("broker.log", "utf8"));
  return new Broker(child, Number(/:(\d+)\n/.exec(said)[1]));
}

/** Another origin. It serves an empty page, and as a webhook it answers with `postStatus`. */
async function startOtherSite() {
  const site = { postStatus: 500 };
  const server = http.createServer((request, response) => {
    response.writeHead(request.method === "POST" ? site.postStatus : 200, { "Content-Type": "text/html" }).end("<!doctype html><body>");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(site, { host: `127.0.0.1:${server.address().port}` });
}

module.exports = { ANN, BOB, PASSWORD, ROOT, html, startBroker, startOtherSite, until, writeUsers };
