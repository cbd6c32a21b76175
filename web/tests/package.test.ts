import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import * as spirvkit from "spirvkit";
import { COLLATZ, example, WRONG_OPERAND } from "./fixtures.js";

const { assemble, controlFlow, disassemble, lint, reflect, SpirvError, validate } = spirvkit;
const BLUR = example("blur.frag.spv");
const MANUAL = readFileSync(new URL("../../docs/web.md", import.meta.url), "utf8");

/** Assembly whose disassembly has about this many megabytes, and is eighty times as long. */
const expanding = (megabytes: number) =>
  `OpName %a "${"a".repeat(248)}" ${`OpGroupDecorate ${"%a ".repeat(4000)}`.repeat(megabytes)}`;

test("a module is validated in every form", () => {
  const words = new Uint32Array(new Uint8Array(BLUR).buffer);
  const hex = Array.from(words, (word) => `0x${word.toString(16)}`).join(", ");
  const misaligned = Buffer.concat([Buffer.of(0), BLUR]).subarray(1);
  const foreign: ArrayBuffer = runInNewContext("Uint32Array.from(words).buffer", { words });
  for (const input of [BLUR, words, words.buffer, foreign, misaligned, hex, disassemble(BLUR)]) {
    assert.deepEqual(validate(input, { target: "vulkan1.3" }).diagnostics, []);
  }
});

test("the target and the switches change the verdict", () => {
  assert.equal(validate(COLLATZ, { target: "vulkan1.3" }).valid, true);
  assert.equal(validate(COLLATZ, { target: "opencl2.2" }).valid, false);
  const askew = COLLATZ.replace("0 Offset 0", "0 Offset 2");
  assert.equal(validate(askew, { target: "vulkan1.3" }).valid, false);
  assert.equal(validate(askew, { target: "vulkan1.3", skipBlockLayout: true }).valid, true);
});

test("a module is optimised with the passes that are asked for", () => {
  const calls = (words: Uint32Array) => disassemble(words).split("OpFunctionCall").length - 1;
  assert.equal(calls(spirvkit.optimize(BLUR, { passes: [] })), 3);
  assert.equal(calls(spirvkit.optimize(BLUR, { target: "vulkan1.3" })), 0);
  assert.doesNotMatch(disassemble(spirvkit.optimize(BLUR, { passes: ["--strip-debug", "-Os"] })), /OpName/);
  assert.throws(() => spirvkit.optimize(BLUR, { target: "opencl2.2" }), SpirvError);
  assert.throws(() => spirvkit.optimize(BLUR, { passes: ["--loop-fission"] }), /--loop-fission/);
  assert.throws(() => spirvkit.optimize(BLUR, { passes: "-O" as never }), TypeError);
});

test("text survives a round trip", () => {
  const text = disassemble(BLUR, { header: false, friendlyNames: false });
  assert.deepEqual(assemble(text, { preserveNumericIds: true }).slice(5), spirvkit.toWords(BLUR).slice(5));
  assert.equal(assemble(text, { target: "vulkan1.1" })[1], 0x0001_0300);
});

test("bad input throws its report, and a bad call a plain error", () => {
  assert.throws(
    () => assemble("OpCapability Shadr"),
    (error) =>
      error instanceof SpirvError && error.report.diagnostics[0]?.column === 14 && /Shader/.test(error.message),
  );
  assert.throws(() => reflect(BLUR.subarray(0, 30)), SpirvError);
  assert.equal(validate(new Uint8Array()).valid, false);
  assert.throws(() => validate(BLUR, { target: "vulkan9" }), { name: "Error", message: /"vulkan9".*vulkan1\.3/ });
  assert.throws(() => validate(BLUR, { scalar: true } as object), { message: "unknown option `scalar`" });
  assert.throws(() => validate(BLUR, { likeSpirvVal: 1 } as object), /must be true or false/);
  assert.throws(() => validate([1] as never), TypeError);
  assert.throws(() => controlFlow(BLUR, 2), /no function 2: the module has 2/);
});

test("running out of memory is an error, after which all of the memory is free again", () => {
  const program = `import { readFileSync } from "node:fs";
    import { disassemble, validate } from "spirvkit";
    const large = readFileSync(0);
    for (const job of [() => disassemble(large), () => validate(new Uint8Array(1 << 27))]) {
      try { job(); } catch (error) { console.log(String(error)); }
      console.log(validate(new Uint8Array(56 << 20)).diagnostics[0].code);
    }`;
  const sixtyFourMiB = "--wasm-max-mem-pages=1024";
  const output = execFileSync(process.execPath, [sixtyFourMiB, "--input-type=module", "--eval", program], {
    input: expanding(100),
    encoding: "utf8",
  });
  assert.equal(output, "RangeError: spirvkit ran out of WebAssembly memory\nbinary.magic\n".repeat(2));
});

test("a text that no string can hold is refused", () => {
  assert.throws(() => disassemble(expanding(550)), /the result has 550\d{6} bytes, and a string can have 536870888/);
});

test("the manual lists every function", () => {
  const unlisted = Object.entries(spirvkit).filter(
    ([name, it]) => it instanceof Function && !MANUAL.includes(`\`${name}`),
  );
  assert.deepEqual(unlisted, []);
});

test("spans are in the units of a JavaScript string", () => {
  const text = WRONG_OPERAND.replace('"gid"', '"é😀\n;"').replace("%up = ", 'OpSourceExtension "😀" OpNop %up = ');
  for (const saved of [text, `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
    const marked = lint(saved).diagnostics.map(({ span }) => saved.slice(span?.from, span?.to));
    assert.ok(marked.includes("%is_odd"), marked.join("|"));
  }
  const tokens = spirvkit.tokenize('%a = OpString "😀" ; é\n%a Flat 1');
  const kinds = Array.from({ length: tokens.length }, (_, index) => tokens.at(index)?.kind);
  assert.deepEqual(kinds, ["result", "punctuation", "opcode", "string", "comment", "id", "word", "number"]);
  assert.deepEqual(tokens.at(4), { from: 19, to: 22, kind: "comment" });
});

test("a binary's diagnostics are placed in its disassembly", () => {
  const original = assemble(WRONG_OPERAND.replace('"gid"', '"é\n%1 = OpLabel"'));
  const text = disassemble(original);
  const [diagnostic] = lint(text, { original }).diagnostics;
  assert.ok(diagnostic?.span);
  assert.match(text.slice(0, diagnostic.span.from), /OpIAdd %uint %\d+ $/);
  assert.ok(diagnostic.message.includes(text.slice(diagnostic.span.from, diagnostic.span.to)));
  assert.ok(spirvkit.explain(diagnostic.code));
});

test("reflection and pictures spell ids as the input does", () => {
  const [binding] = reflect(COLLATZ).bindings;
  assert.equal(binding?.kind, "storage_buffer");
  assert.equal(spirvkit.idName(COLLATZ, binding.variable), "%numbers");
  assert.deepEqual(spirvkit.functions(COLLATZ), [{ name: "%main", blocks: 8, entryPoint: true }]);
  assert.equal(spirvkit.globalNames(COLLATZ)[binding.variable], "%numbers");
  assert.match(controlFlow(`\ufeff${COLLATZ}`, 0), /%next = OpPhi %uint %up %odd %half %even/);
  assert.doesNotMatch(controlFlow(COLLATZ, 0, { outline: true }), /OpPhi/);
});

test("the packed package imports, its types fit its results, and the manual's example runs", (context) => {
  const folder = mkdtempSync(join(tmpdir(), "spirvkit-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const run = (command: string, ...args: string[]) => execFileSync(command, args, { cwd: folder, encoding: "utf8" });
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  run("npm", "install", "--silent", "--offline", `./${run("npm", "pack", "--silent", process.cwd()).trim()}`);

  // As literals, the results may have no key that the types lack, and lack none that the types have.
  const modules = [COLLATZ, BLUR, example("fullscreen.vert.spv"), example("saxpy.comp.spv")];
  const program = `import { type Reflection, type Report, validate } from "spirvkit";
    export const reflections: Reflection[] = ${JSON.stringify(modules.map(reflect))};
    export const report: Report = ${JSON.stringify(lint(WRONG_OPERAND))};
    console.log(validate("OpCapability Shadr").diagnostics[0].help);`;
  writeFileSync(join(folder, "use.ts"), program);
  const [, snippet] = /```ts\n(.*?)```/s.exec(MANUAL) ?? [];
  writeFileSync(join(folder, "manual.ts"), `const bytes = Uint8Array.of(${BLUR.join()});\n${snippet}`);
  const compile = ["--strict", "--module", "nodenext", "use.ts", "manual.ts"];
  const types = spawnSync(join(process.cwd(), "node_modules/.bin/tsc"), compile, { cwd: folder, encoding: "utf8" });
  assert.equal(types.status, 0, types.stdout);
  assert.equal(run("node", "manual.js"), "0 0 combined_image_sampler\n");
  assert.equal(run("node", "use.js"), "did you mean `Shader`?\n");
});
