// The official client, by remote control: node client.js v1|v2 URL, or v1|v2 COMMAND [ARGUMENT...]
// Each line in is [method, params]. Each line out is {result} or {error}, with a count of the
// list changes that it has been told of. It fills every form with $FORM.
import { createInterface } from "node:readline";
import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [version, command, ...args] = process.argv.slice(2);
const isOld = version === "v1";
const sdk = isOld ? { Client, StdioClientTransport, StreamableHTTPClientTransport } : { ...v2, ...v2Stdio };
const client = new sdk.Client(
  { name: "test", version: "1.0.0" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: "2026-07-28" } } },
);
let changes = 0;
client.setNotificationHandler(isOld ? ToolListChangedNotificationSchema : "notifications/tools/list_changed", () => {
  changes++;
});
client.setRequestHandler(isOld ? ElicitRequestSchema : "elicitation/create", () => ({
  action: "accept",
  content: JSON.parse(process.env.FORM ?? "{}"),
}));
await client.connect(
  command.startsWith("http")
    ? new sdk.StreamableHTTPClientTransport(new URL(command))
    : new sdk.StdioClientTransport({ command, args }),
);

for await (const line of createInterface({ input: process.stdin })) {
  const [method, params] = JSON.parse(line);
  const outcome = await client[method](params).then(
    (result) => ({ result }),
    (error) => ({ error: { message: error.message } }),
  );
  console.log(JSON.stringify({ ...outcome, changes }));
}
await client.close();
