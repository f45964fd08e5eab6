// Chromium, by remote control. Each line in is [method, ...arguments] of Playwright's page, or of
// its keyboard as in "keyboard.press". Each line out is {result} or {error}, with the page's faults.
import { execSync } from "node:child_process";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: execSync("command -v chromium").toString().trim(),
  args: ["--disable-gpu", "--disable-quic", "--disable-component-update"],
});
const page = await browser.newPage({ viewport: { width: 1200, height: 720 } });
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
page.on("request", (request) => /^(http:..127|data:)/.test(request.url()) || faults.push(request.url()));

for await (const line of createInterface({ input: process.stdin })) {
  const [path, ...args] = JSON.parse(line);
  const [owner, method] = path.includes(".") ? [page.keyboard, path.split(".")[1]] : [page, path];
  const outcome = await owner[method](...args).then(
    (result) => ({ result: Object(result) === result ? null : result }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify({ ...outcome, faults }));
}
await browser.close();
