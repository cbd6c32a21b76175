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
page.on("dialog", (dialog) => incidents.push(dialog.type()) && dialog.accept());
afterEach(() => assert.deepEqual(incidents.splice(0), []));
await page.goto(ADDRESS);

const shows = (selector: string, hasText: string | RegExp) => page.locator(selector, { hasText }).first().waitFor();
const selection = () => page.evaluate(() => getSelection()?.toString());
const selectedLine = () =>
  page.evaluate(() => getSelection()?.focusNode?.parentElement?.closest(".cm-line")?.textContent?.trim());
const tab = (name: string) => page.getByRole("tab", { name }).click();

const click = (line: string) => page.locator(".cm-line", { hasText: line }).first().click();
const current = (label: string) => page.locator(`#flow .node[aria-current][aria-label="Block ${label}"]`).waitFor();

/** Whether the top left corner of the current block is in the visible part of its pane. */
const isCurrentInView = () =>
  page.locator("#flow .node[aria-current]").evaluate((block) => {
    const { left, top } = block.getBoundingClientRect();
    const pane = block.closest("#flow")?.getBoundingClientRect() ?? new DOMRect();
    return left >= pane.left && left < pane.right && top >= pane.top && top < pane.bottom;
  });

/** Loads the page with no edits kept from earlier tests. */
async function startAfresh(): Promise<void> {
  await page.selectOption("#examples", "saxpy.comp.spv");
  const discard = page.getByRole("button", { name: "Discard" });
  while (await discard.count()) await discard.first().click();
  await page.reload();
  await current("%entry");
}

async function drop(name: string, contents: string | ArrayBufferView, shownIn = "#name"): Promise<void> {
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
  await shows(shownIn, name);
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
  const needs = page.getByRole("table", { name: "Needs Vulkan 1.1" });
  assert.deepEqual(await needs.locator("td").allTextContents(), ["version", "1.1", "SPIR-V 1.3"]);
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

  await drop("short.spv", words.subarray(0, 6));
  await shows("#verdict", "error");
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

test("an edit keeps the line ends in a string, and bytes that cannot be kept are named", async () => {
  await drop("lines.spv", assemble(COLLATZ.replace('"gid"', '"one\r\ntwo\rthree"')));
  await click("OpCapability");
  await page.keyboard.type(" ; mine");
  const [saved] = await Promise.all([page.waitForEvent("download"), page.click("#save-binary")]);
  assert.ok(readFileSync(await saved.path()).includes("one\r\ntwo\rthree\0"));

  await drop("latin.spvasm", Buffer.from(COLLATZ.replace('"gid"', '"caf\u00e9"'), "latin1"));
  await shows("#file-message", "latin.spvasm has bytes that are not UTF-8");
  await startAfresh();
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
  await shows("#file-message", "huge.spv is larger than 32 MiB");
});

test("edits outlive a file, an example and a reload", async () => {
  await startAfresh();
  await click("OpCapability");
  await page.keyboard.type(" ; mine");
  const isMine = () => shows(".cm-line", "; mine");
  const restore = page.getByRole("button", { name: "Restore" });

  await drop("photo.png", Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"), "#file-message");
  await isMine();
  assert.equal(await restore.count(), 0);

  await drop("blur.spv", example("blur.frag.spv"));
  await shows("#drafts", "Your edits to collatz.spvasm");
  await page.screenshot({ path: "site/drafts.png" });
  await click("OpCapability");
  await page.keyboard.press("ControlOrMeta+z");
  await isMine();

  await page.focus("#examples");
  for (const name of ["collatz.spvasm", "blur.frag.spv", "fullscreen.vert.spv"]) {
    await page.keyboard.press("ArrowDown");
    await shows("#name", name);
  }
  await click("OpCapability");
  await page.keyboard.type(" ; second");
  await page.reload();
  assert.deepEqual(incidents.splice(0), ["beforeunload"]);
  await shows(".cm-line", "; second");
  await restore.click();
  await isMine();
  await shows("#drafts", "Your edits to fullscreen.vert.spv");
});

test("the reflection has what the command prints, with the editor's ids", async () => {
  await drop(
    "notes.spvasm",
    `OpEntryPoint Geometry %main "main" %corners  OpEntryPoint Fragment %main "blend" %second
    OpDecorate %corners Location 2  OpDecorate %second Location 0  OpDecorate %second Index 1
    OpDecorate %table DescriptorSet 0  OpDecorate %table Binding 3  OpDecorate %table NonWritable
    OpMemberDecorate %Table 0 Offset 0
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %float = OpTypeFloat 32  %uint = OpTypeInt 32 0
    %three = OpConstant %uint 3  %vec4 = OpTypeVector %float 4  %mat4 = OpTypeMatrix %vec4 4
    %each = OpTypeArray %mat4 %three  %Table = OpTypeStruct %float
    %in = OpTypePointer Input %each  %out = OpTypePointer Output %vec4  %stored = OpTypePointer StorageBuffer %Table
    %corners = OpVariable %in Input  %second = OpVariable %out Output  %table = OpVariable %stored StorageBuffer
    %main = OpFunction %void None %fn  %start = OpLabel  %all = OpLoad %Table %table  OpReturn  OpFunctionEnd`,
  );
  await tab("Reflection");
  const cells = async (name: string) =>
    (await page.getByRole("table", { name }).locator("td").allTextContents()).join("|");
  assert.equal(await cells("Inputs of main"), "2-5|%corners|mat4x4<f32>|one for each of 3");
  assert.equal(await cells("Outputs of blend"), "0|%second|vec4<f32>|index 1");
  assert.equal(await cells("Used by main"), "0|3|%table|storage_buffer|read");
  assert.equal(await cells("Descriptors"), "0|3|%table|storage_buffer|1|%Table|4|non-writable");
  assert.equal(await cells("struct %Table"), "0|4|f32");
  await tab("Control flow");
});

test("the picture follows the cursor, and survives a typing mistake", async () => {
  const helper = "%helper = OpFunction %void None %fn\n%only = OpLabel\nOpReturn\nOpFunctionEnd\n";
  const main = "%main = OpFunction %void None %fn\n%a = OpLabel\nOpBranch %b\n%b = OpLabel\nOpKill\nOpFunctionEnd\n";
  await drop(
    "two.spvasm",
    `OpEntryPoint Fragment %main "main"\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n${helper}${main}`,
  );
  await current("%a");
  await click("OpReturn");
  await current("%only");
  await click("OpKill");
  await current("%b");
  await page.keyboard.type("er");
  await shows("#outdated", "OpKiller");
  assert.equal(await page.locator("#flow .node").count(), 2);
  await page.keyboard.press("ControlOrMeta+z");
  await page.locator("#outdated").waitFor({ state: "hidden" });
});

test("the picture works by keyboard, and on a narrow screen", async () => {
  await page.setViewportSize({ width: 380, height: 700 });
  await startAfresh();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
  const { x = 380, width = 1 } = (await page.locator("#zoom-in").boundingBox()) ?? {};
  assert.ok(x + width <= 380 && (await isCurrentInView()));
  await page.screenshot({ path: "site/narrow.png", fullPage: true });

  await page.focus("#zoom-in");
  for (const key of ["Tab", "End"]) await page.keyboard.press(key);
  await current("%done");
  assert.ok(await isCurrentInView());
  for (const key of ["Home", "ArrowDown", "+", "Enter"]) await page.keyboard.press(key);
  assert.equal(await selectedLine(), "%loop = OpLabel");
  await page.setViewportSize({ width: 1360, height: 900 });
});

test("a function of a thousand blocks gets a picture that opens at its entry", async () => {
  const numbers = [...Array(500).keys()];
  const nested = [
    ...numbers.map((n) => `%h${n} = OpLabel OpSelectionMerge %m${n} None OpBranchConditional %true %h${n + 1} %m${n}`),
    "%h500 = OpLabel",
    ...numbers.reverse().map((n) => `OpBranch %m${n} %m${n} = OpLabel`),
  ];
  const wide = [
    `%h0 = OpLabel OpSelectionMerge %end None OpSwitch %one %end ${numbers.map((n) => `${n} %a${n}`).join(" ")}`,
    ...numbers.map((n) => `%a${n} = OpLabel OpBranch %b${n} %b${n} = OpLabel OpBranch %end`),
    "%end = OpLabel",
  ];
  const head = `%void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool %true = OpConstantTrue %bool
    %uint = OpTypeInt 32 0 %one = OpConstant %uint 1 %main = OpFunction %void None %fn`;
  for (const [name, body] of Object.entries({ nested, wide })) {
    await drop(`${name}.spvasm`, [head, ...body, "OpReturn OpFunctionEnd"].join("\n"));
    await current("%h0");
    assert.ok((await page.locator("#flow .node").count()) > 1000 && (await isCurrentInView()), name);
    await page.screenshot({ path: `site/${name}.png` });
  }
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
