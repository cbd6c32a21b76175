import { readFileSync } from "node:fs";

export const example = (name: string) => readFileSync(new URL(`../../examples/${name}`, import.meta.url));

export const COLLATZ = readFileSync(new URL("../page/collatz.spvasm", import.meta.url), "utf8");

/** The operand `%is_odd` is a bool where an integer is needed. */
export const WRONG_OPERAND = COLLATZ.replace("%uint %triple %one", "%uint %triple %is_odd");
