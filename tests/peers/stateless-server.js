// A server on the official v2 SDK that speaks only revision 2026-07-28: over stdio, or with "http".
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { acceptedContent, createMcpHandler, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const text = (value) => ({ content: [{ type: "text", text: String(value) }] });

function make() {
  const server = new McpServer({ name: "stateless", version: "1.0.0" });
  const numbers = z.object({ a: z.number(), b: z.number() });
  server.registerTool("乘", { description: "Multiply.", inputSchema: numbers }, ({ a, b }) => text(a * b));
  server.registerTool("deploy", { description: "Ask first.", inputSchema: z.object({}) }, (_, context) => {
    const form = z.object({ where: z.string(), force: z.boolean().default(false) });
    const answer = acceptedContent(context.mcpReq.inputResponses, "target");
    if (answer) return text(JSON.stringify(answer));
    return inputRequired({
      inputRequests: { target: inputRequired.elicit({ message: "Where to?", requestedSchema: form }) },
    });
  });
  return server;
}

if (process.argv[2] === "http") createServer(toNodeHandler(createMcpHandler(make, { legacy: "reject" }))).listen(0);
else serveStdio(make, { legacy: "reject" });
