// rhea over WebSocket, with no SASL. Arguments: PORT sub SELECTOR COUNT, or PORT pub BODY...
const rhea = require("rhea");
const WebSocket = require("ws");

const [port, action, ...rest] = process.argv.slice(2);
const connection = rhea.connect({ connection_details: rhea.websocket_connect(WebSocket)(`ws://127.0.0.1:${port}/`, ["amqp"]), reconnect: false });
connection.on("connection_close", () => process.exit());
if (action === "sub") {
  let left = Number(rest[1]);
  const receiver = connection.open_receiver({ source: { address: "all", filter: rhea.filter.selector(rest[0]) } });
  receiver.on("receiver_open", () => receiver.source?.address && console.log("subscribed"));
  receiver.on("receiver_error", () => {
    console.log("refused: " + receiver.error.description);
    connection.close();
  });
  receiver.on("message", ({ message }) => {
    console.log(`${message.application_properties?.via ?? "-"} ${message.body}`);
    if (--left === 0) connection.close();
  });
} else {
  let left = rest.length;
  const sender = connection.open_sender("all");
  sender.once("sendable", () => rest.forEach((body) => sender.send({ body, application_properties: { via: "rhea" } })));
  sender.on("accepted", () => --left === 0 && connection.close());
}
