import * as fc from "fast-check";
import { expect, test } from "vitest";
import { layerOf } from "../../src/config/layer.js";
import { toYaml } from "../../src/config/yaml/edit.js";
import { readYaml } from "../../src/config/yaml/file.js";
import { lineOf } from "../../src/config/yaml/lines.js";

const read = (text) => readYaml({ path: "f", text });

test.each([
  ["a: [1, -2, 0.5, true, ~, null]", { a: [1, -2, 0.5, true, null, null] }],
  ["a: [1.10, 007, 1e3, 0x1F, 1234567890123456789]", { a: ["1.10", "007", "1e3", "0x1F", "1234567890123456789"] }],
  ["a: [True, no, .inf, -Infinity, 2027-01-04]", { a: ["True", "no", ".inf", "-Infinity", "2027-01-04"] }],
  ["a: ['1', !!str 2, !!int 3, 'null']", { a: ["1", "2", 3, "null"] }],
  ["%YAML 1.1\n---\na: [no, 010]", { a: ["no", "010"] }],
  ["a: &a {x: 1, y: 1}\nb: {y: 2, <<: [*a, {x: 3, z: 3}]}", { a: { x: 1, y: 1 }, b: { x: 1, y: 2, z: 3 } }],
  ["a: &a {x: 1}\nb: {<<: *a, x: 2, '<<': 3}", { a: { x: 1 }, b: { x: 2, "<<": 3 } }],
  ["a: 1\rb: |\r  x\r  y\r", { a: 1, b: "x\ny\n" }],
  ["a: 1\r\nb: |\r\n  x\r\n  y\r\n", { a: 1, b: "x\ny\n" }],
  ["---\n# nothing\n---\na: 1\n---\n", { a: 1 }],
  ["# nothing", {}],
])("%j is read", (text, data) => {
  expect(read(text)).toEqual(data);
});

test.each([
  ["a: 1\n---\nb: 2", "f:2: not valid YAML: expected one document"],
  ["a: 1\nb: !important Go", "f:2: not valid YAML: unknown tag"],
  ["a: 1\nb: *gone", "f:2: not valid YAML: this alias has no anchor"],
  ["a: 1\nb: {c: 1, enabled:true}", "f:2: not valid YAML: a space must follow the colon"],
  ["a: 1\nb: {{ name }}", "f:2: not valid YAML: a key cannot be a list"],
  ["a: 1\n<<: text", "f:2: not valid YAML: expected a block of keys after <<"],
  ["1: a\n'1': b", "f:2: not valid YAML: duplicated mapping key"],
  ["a: 1\rb: x\0", "f:2: not valid YAML: it has a control character"],
  ["a: 1\n\n  b: 2", "f:3: not valid YAML: bad indentation of a mapping entry"],
  ['a: 1\nb: "x\n  y\n  z', "f:2: not valid YAML: a quote is not closed"],
  ["a: 1\nb: Note: this", 'Put quotes around a value that starts with * or @, or has ": " in it'],
])("%j is refused", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test.each(["a: |s3cret\n  x", "a: 'x' s3cret", "a: !s3cret x", "a: *s3cret", "[a]\ns3cret"])(
  "the error for %j does not quote the file",
  (text) => {
    expect(() => read(text)).toThrow(/^(?!.*s3cret).*not valid YAML/s);
  },
);

const numbered = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

test.each([
  ["brackets", () => "[".repeat(4_000_000), "limit of 64 levels"],
  ["dashes", () => "- ".repeat(500_000), "limit of 64 levels"],
  ["values", () => `a: [${"1,".repeat(2_000_001)}]`, "limit of 2000000 values"],
  ["characters", () => `a: &a ${"x".repeat(1_000_000)}\nb: [${"*a,".repeat(1000)}]`, "limit of 64000000 characters"],
  ["a merge of itself", () => "a: &a {b: {<<: *a, c: *a}}", "limit of 64 levels"],
  [
    "merges",
    () => `m0: &m0 {a: 1}\n${numbered(3000, (n) => `m${n + 1}: &m${n + 1} {<<: [*m${n}, *m${n}], k${n}: 1}`)}`,
    "limit of 2000000 values",
  ],
])("too many %s are refused", (_, text, message) => {
  expect(() => layerOf(read(text()), "/")).toThrow(message);
});

test("64 levels are read, and so are 100,000 keys that are aliases", () => {
  expect(() => layerOf(read(`a: ${"[".repeat(63)}1${"]".repeat(63)}`), "/")).not.toThrow();
  expect(read(`a: &a 1\n${numbered(100_000, (n) => `k${n}: *a`)}`)).toHaveProperty("k99999", 1);
});

test("a key's line is found through aliases and merges", () => {
  const text = "x: &x\n  a: 1\ny: &y\n  b: 1\nz:\n  <<: [*x, *y]\n  c: *x\n";
  const paths = ["z", "z.a", "z.b", "z.c", "z.c.a", "z.missing"].map((path) => path.split("."));
  for (const newline of ["\n", "\r\n", "\r"]) {
    const file = { path: "f", text: text.replaceAll("\n", newline) };
    expect(paths.map((path) => lineOf(file, path))).toEqual([5, 2, 4, 7, 2, 5]);
  }
});

test("text that is written is read back", async () => {
  await fc.assert(fc.property(fc.string(), (text) => void expect(read(toYaml({ text }))).toEqual({ text })));
});
