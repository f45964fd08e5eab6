// The benchmark's peer: add(a, b) on the official v2 SDK, over stdio, or with a port over HTTP.
/* global Bun */
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

const inputSchema = z.object({ a: z.number(), b: z.number().default(0) });

function make() {
  const server = new McpServer({ name: "add", version: "1.0.0" });
  server.registerTool("add", { description: "Add two numbers.", inputSchema }, ({ a, b }) => ({
    content: [{ type: "text", text: String(a + b) }],
  }));
  return server;
}

const port = Number(process.argv[2]);
if (!port) {
  (await import("@modelcontextprotocol/server/stdio")).serveStdio(make);
} else if (process.versions.bun) {
  const handler = createMcpHandler(make);
  Bun.serve({ port, hostname: "127.0.0.1", fetch: (request) => handler.fetch(request) });
} else {
  const { toNodeHandler } = await import("@modelcontextprotocol/node");
  (await import("node:http")).createServer(toNodeHandler(createMcpHandler(make))).listen(port, "127.0.0.1");
}
