// A server over WebSocket, on the ws package: node ws-server.js [KEY CERTIFICATE]
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebSocketServer } from "ws";
import { z } from "zod";

const [key, cert] = process.argv.slice(2).map((file) => readFileSync(file));
const web = key ? https.createServer({ key, cert }) : http.createServer();
const text = (value) => ({ content: [{ type: "text", text: value }] });

new WebSocketServer({ server: web }).on("connection", (socket, request) => {
  const server = new McpServer({ name: "ws", version: "1.0.0" });
  server.registerTool("echo", { inputSchema: { value: z.string() } }, ({ value }) => text(value));
  server.registerTool("about", {}, () => text(`${socket.protocol} ${request.url} ${request.headers["x-team"]}`));
  server.registerTool("quit", {}, () => new Promise(() => socket.close()));
  const transport = {
    start: async () => socket.on("message", (data) => transport.onmessage(JSON.parse(data))),
    send: async (message) => socket.send(JSON.stringify(message)),
    close: async () => socket.close(),
  };
  server.connect(transport);
  socket.ping();
});
web.listen(0);
