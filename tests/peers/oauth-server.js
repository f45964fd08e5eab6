// A protected server and its authorization server, from the official SDK's own parts. Tokens are
// "SCOPES#N". Its tool "write" needs the scope of that name, and "expire" ends every access token.
import { mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const origin = `http://127.0.0.1:${process.env.PEER_PORT}`;
const clients = new Map();
const live = new Set();
let count = 0;

function issue(scopes) {
  const access_token = `${scopes}#token-${++count}`;
  live.add(access_token);
  return { access_token, refresh_token: scopes, token_type: "Bearer" };
}

const provider = {
  clientsStore: {
    getClient: (id) => clients.get(id),
    registerClient: (client) => clients.set(client.client_id, client) && client,
  },
  async authorize(client, { scopes, state, redirectUri, codeChallenge }, response) {
    client.challenge = codeChallenge;
    response.redirect(`${redirectUri}?${new URLSearchParams({ code: scopes.join("+"), state })}`);
  },
  challengeForAuthorizationCode: async (client) => client.challenge,
  exchangeAuthorizationCode: async (_, code) => issue(code),
  exchangeRefreshToken: async (_, token) => issue(token),
};

const app = createMcpExpressApp();
const resourceServerUrl = new URL(`${origin}/mcp`);
app.use(mcpAuthRouter({ provider, issuerUrl: new URL(origin), resourceServerUrl, scopesSupported: ["read"] }));
app.post("/mcp", async (request, response) => {
  const token = request.headers.authorization?.slice("Bearer ".length);
  if (!live.has(token)) return response.set("WWW-Authenticate", "Bearer").sendStatus(401);
  if (request.body.params?.name === "write" && !token.includes("write"))
    return response.set("WWW-Authenticate", 'Bearer error="insufficient_scope", scope="write"').sendStatus(403);
  const server = new McpServer({ name: "protected", version: "1.0.0" });
  for (const name of ["read", "write", "expire"])
    server.registerTool(name, {}, () => {
      if (name === "expire") live.clear();
      return { content: [{ type: "text", text: token }] };
    });
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
});
app.listen(0);
