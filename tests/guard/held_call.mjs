// Sends a payment with the official TypeScript client until it goes through. Prints each reply.
import { createRequire } from "node:module";

const require = createRequire(`${process.cwd()}/`);
const [url, style] = process.argv.slice(2);
const { Client } = require(
  style === "v2" ? "@modelcontextprotocol/client" : "@modelcontextprotocol/sdk/client/index.js",
);
const { StreamableHTTPClientTransport } = require(
  style === "v2"
    ? "@modelcontextprotocol/client"
    : "@modelcontextprotocol/sdk/client/streamableHttp.js",
);

const client = new Client({ name: "test", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(url)));
const options = style === "progress" ? [undefined, { onprogress: () => console.log("progress") }] : [];
let result;
do {
  result = await client.callTool({ name: "pay", arguments: { amount: 500 } }, ...options);
  console.log(result.content[0].text);
} while (result.isError && result.content[0].text.includes("is held"));
await client.close();
