// The official client, by remote control: node client.js COMMAND [ARGUMENT...]
// Each line in is [method, params]. Each line out is {result} or {error}, with a count of the
// list changes that it has been told of.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1.0.0" });
let changes = 0;
client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
  changes++;
});
await client.connect(new StdioClientTransport({ command, args }));

for await (const line of createInterface({ input: process.stdin })) {
  const [method, params] = JSON.parse(line);
  const outcome = await client[method](params).then(
    (result) => ({ result }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify({ ...outcome, changes }));
}
await client.close();
