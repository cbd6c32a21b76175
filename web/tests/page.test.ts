// Drives site/index.html from the file system. CHROMIUM is the browser's path. Screenshots go to site/.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { after, afterEach, type TestContext, test } from "node:test";
import { chromium } from "playwright-core";
import { assemble } from "spirvkit";
import { COLLATZ, example, WRONG_OPERAND } from "./fixtures.js";

const ADDRESS = new URL("../site/index.html", import.meta.url).href;

assert.ok(process.env.CHROMIUM, "set CHROMIUM to the browser's path");
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
after(() => browser.close());
const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });

/** Every request, dialog and complaint. A test that expects one takes it out. */
const incidents: string[] = [];
page.on(
  "request",
  (request) => request.url() === ADDRESS || /^(blob|data):/.test(request.url()) || incidents.push(request.url()),
);
page.on("console", (message) => incidents.push(message.text()));
page.on("pageerror", (error) => incidents.push(error.message));
page.on("dialog", (dialog) => incidents.push(dialog.message()) && dialog.dismiss());
afterEach(() => assert.deepEqual(incidents.splice(0), []));
await page.goto(ADDRESS);

const shows = (selector: string, hasText: string | RegExp) => page.locator(selector, { hasText }).first().waitFor();
const selection = () => page.evaluate(() => getSelection()?.toString());
const selectedLine = () =>
  page.evaluate(() => getSelection()?.focusNode?.parentElement?.closest(".cm-line")?.textContent?.trim());
const tab = (name: string) => page.getByRole("tab", { name }).click();

async function drop(name: string, contents: string | ArrayBufferView): Promise<void> {
  const view = typeof contents === "string" ? Buffer.from(contents) : contents;
  const bytes = [...new Uint8Array(view.buffer, view.byteOffset, view.byteLength)];
  const dataTransfer = await page.evaluateHandle(
    ({ name, bytes }) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    { name, bytes },
  );
  await page.dispatchEvent(".cm-content", "drop", { dataTransfer });
  await shows("#name", name);
}

/** Returns the address of a server that lasts as long as the test. */
async function serve(context: TestContext, answer: RequestListener): Promise<string> {
  const server = createServer(answer).listen(0, "127.0.0.1");
  context.after(() => server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

test("it opens on a valid example, in colour and with its picture", async () => {
  await shows("#verdict", "Valid for vulkan1.3");
  await shows(".cm-content .token-opcode", "OpCapability");
  await shows("#flow .cluster", "loop, merges at %done");
  assert.equal(await page.locator("#flow .node").count(), 8);
  const overflowing = await page.locator("#flow .node > text").evaluateAll(
    (lines) =>
      lines.filter((line) => {
        const box = line.parentElement?.querySelector("polygon");
        return line.getBoundingClientRect().right > (box?.getBoundingClientRect().right ?? 0);
      }).length,
  );
  assert.equal(overflowing, 0);
});

test("an id leads to its definition and uses", async () => {
  await page.locator(".cm-content .token-id", { hasText: "%numbers" }).first().click();
  await shows("#subject", "%numbers 5 uses");
  await page.locator("#uses button", { hasText: "OpAccessChain" }).click();
  assert.equal(await selectedLine(), "%slot = OpAccessChain %ptr_uint %numbers %zero %x");
  await page.keyboard.press("F12");
  assert.equal(await selectedLine(), "%numbers = OpVariable %ptr_buffer StorageBuffer");
  await page.locator(".cm-content .token-id", { hasText: "%ptr_buffer" }).click({ modifiers: ["ControlOrMeta"] });
  assert.equal(await selectedLine(), "%ptr_buffer = OpTypePointer StorageBuffer %Numbers");
  await page.locator("#flow .node", { hasText: "%triple" }).click();
  assert.equal(await selectedLine(), "%odd = OpLabel");
});

test("diagnostics follow the typing and the target", async () => {
  await page.locator(".cm-line", { hasText: "%up = " }).getByText("%one").click();
  for (const key of ["End", ...Array(3).fill("Backspace")]) await page.keyboard.press(key);
  await page.keyboard.type("is_odd");
  await shows("#diagnostics", "%is_odd");
  await shows("#verdict", /^1 error$/);
  assert.equal(await page.locator(".cm-lintRange-error").textContent(), "%is_odd");
  await shows("#flow .node", "%triple %is_odd");
  await page.screenshot({ path: "site/flow.png" });

  await page.selectOption("#examples", "collatz.spvasm");
  await shows("#verdict", "Valid for vulkan1.3");
  await page.selectOption("#target", "opencl2.2");
  await shows("#diagnostics", "Shader");
  await page.selectOption("#target", "vulkan1.3");
});

test("a dropped binary is disassembled, reflected and saved unchanged", async () => {
  await drop("blur.spv", example("blur.frag.spv"));
  await shows("#verdict", "Valid");
  await page.selectOption("#function", "1");
  await shows("#flow .node", "OpImageSampleExplicitLod");
  await tab("Reflection");
  const descriptor = page.getByRole("table", { name: "Descriptors" });
  assert.deepEqual((await descriptor.locator("td").allTextContents()).slice(0, 4), [
    "0",
    "0",
    "picture",
    "combined_image_sampler",
  ]);
  await descriptor.getByRole("button").click();
  assert.match((await selectedLine()) ?? "", /^%picture = OpVariable/);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.screenshot({ path: "site/reflection.png" });
  await page.emulateMedia({ colorScheme: "light" });
  await tab("Control flow");

  const [saved] = await Promise.all([page.waitForEvent("download"), page.click("#save-binary")]);
  assert.equal(saved.suggestedFilename(), "blur.spv");
  assert.deepEqual(readFileSync(await saved.path()), example("blur.frag.spv"));
});

test("a binary is judged as it is, and its faults are placed in the text", async () => {
  const words = assemble(COLLATZ);
  // Assembling its text again would mend the id bound.
  words[3] = 5;
  await drop("bound.spv", words);
  await shows("#diagnostics", "bound");

  await drop("operand.spv", assemble(WRONG_OPERAND.replace('"gid"', '"one\r\ntwo"')));
  await page.locator("#diagnostics .message button").click();
  assert.match((await selectedLine()) ?? "", new RegExp(`OpIAdd %uint %\\d+ ${await selection()}$`));

  await drop("noise.spv", Uint8Array.of(0xde, 0xad, 0, 0, 1, 2, 3, 4));
  await shows("#verdict", "1 error");
  await shows("#flow", "No picture");
});

test("a file with a BOM and CRLF gives the same diagnostics", async () => {
  await page.setInputFiles("#file", {
    name: "saved.spvasm",
    mimeType: "text/plain",
    buffer: Buffer.from(`\ufeff${WRONG_OPERAND.replaceAll("\n", "\r\n")}`),
  });
  await shows("#name", "saved.spvasm");
  await page.locator("#diagnostics .message button").click();
  assert.equal(await selection(), "%is_odd");
});

test("names from a module stay text", async () => {
  const name = "<img src=x onerror=alert(1)></text></script><script>alert(2)</script>&lt;";
  const named = COLLATZ.replace(/"(main|gid|limit|numbers|Numbers|values)"/g, `"${name}"`);
  // The second entry point repeats the name, which a diagnostic quotes. The picture shows the annotation.
  const text = named
    .replace(/.*OpEntryPoint.*\n/, "$&$&")
    .replace("OpStore", `OpDecorateString %x UserSemantic "${name}"\n$&`);
  await drop(`${name}.spv`, assemble(text));
  await page.locator(".cm-content .token-id").first().click();
  await shows(".cm-content", name);
  await shows("#uses", name);
  await shows("#diagnostics", "<img src=x onerror=alert(1)>");
  await shows("#flow text", "<img src=x onerror=alert(1)></text>");
  await tab("Reflection");
  await shows("#reflection td", "<img src=x onerror=alert(1)>");
  await shows("#reflection caption", `Inputs of ${name}`);
  assert.equal(await page.locator("[onerror], img[src], header script, main script").count(), 0);
});

test("a file past the limit is refused", async () => {
  await page.evaluate(() => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(33 << 20)], "huge.spv"));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
  });
  await shows("#verdict", "huge.spv is larger than 32 MiB");
  assert.deepEqual(incidents.splice(0), ["huge.spv is larger than 32 MiB"]);
});

test("its policy lets no request out", async (context) => {
  let requests = 0;
  const address = await serve(context, (_, response) => response.end(String(++requests)));
  const directive = await page.evaluate((address) => {
    fetch(address, { mode: "no-cors" }).catch(() => {});
    return new Promise((resolve, reject) => {
      addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
      setTimeout(reject, 10_000);
    });
  }, address);
  assert.equal(directive, "connect-src");
  assert.equal(requests, 0);
  for (const incident of incidents.splice(0)) assert.match(incident, /Content Security Policy/);
});

test("the package loads in a browser without a bundler", async (context) => {
  const address = await serve(context, ({ url = "" }, response) => {
    if (!/^\/(dist|wasm)\/\w+\.\w+$/.test(url)) return response.end();
    response.setHeader("Content-Type", url.endsWith(".wasm") ? "application/wasm" : "text/javascript");
    return response.end(readFileSync(`.${url}`));
  });
  const other = await browser.newPage();
  await other.goto(address);
  const use = 'import("/dist/index.js").then((kit) => kit.init().then(() => kit.assemble("OpNop")[5]))';
  assert.equal(await other.evaluate(use), 0x0001_0000);
  await other.close();
});
