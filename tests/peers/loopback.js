// Preloaded into a peer's HTTP server: it then listens on a free loopback port, and prints its URL.
import net from "node:net";

const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (...args) {
  this.once("listening", () => process.stdout.write(`listening at http://127.0.0.1:${this.address().port}\n`));
  return listen.call(this, Number(process.env.PEER_PORT ?? 0), "127.0.0.1", ...args.filter((arg) => typeof arg === "function"));
};
