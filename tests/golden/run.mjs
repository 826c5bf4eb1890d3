// Gives the wasm build of `golden` its command line:
//   node run.mjs golden.wasm write OUT
//   node run.mjs golden.wasm resume IN OUT
// Files cross the mailbox (src/mailbox.rs) in bincode's format.
import fs from "node:fs";
import path from "node:path";

const [wasm, verb, ...folders] = process.argv.slice(2);
if (folders.length !== { write: 1, resume: 2 }[verb]) {
  throw new Error("usage: run.mjs WASM write OUT | run.mjs WASM resume IN OUT");
}

function number(value) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt(value));
  return bytes;
}
const blob = (bytes) => [number(bytes.length), bytes];

// An `Option<Files>`.
function request() {
  if (verb === "write") return Buffer.of(0);
  const names = fs.readdirSync(folders[0]);
  const file = (name) => [Buffer.from(name), fs.readFileSync(path.join(folders[0], name))];
  return Buffer.concat([Buffer.of(1), number(names.length), ...names.flatMap(file).flatMap(blob)]);
}

const module = new WebAssembly.Module(fs.readFileSync(wasm));
// A dependency may import from JavaScript what this program never calls.
const imports = {};
for (const { module: from, name } of WebAssembly.Module.imports(module)) {
  (imports[from] ??= {})[name] = () => {
    throw new Error(`the program called ${from}.${name}`);
  };
}
const { memory, main } = new WebAssembly.Instance(module, imports).exports;

// Growing the memory detaches its buffer, so each use asks again.
const view = () => Buffer.from(memory.buffer);
const marker = view().indexOf("<golden mailbox>");
if (marker < 0) throw new Error("the module has no mailbox");
const [capacityAt, lenAt, bytesAt] = [marker + 16, marker + 20, marker + 24];
const input = request();
if (input.length > view().readUInt32LE(capacityAt)) throw new Error("the mailbox is too small");
view().writeUInt32LE(input.length, lenAt);
view().set(input, bytesAt);

main(0, 0);

// A `Result<Files, String>`.
let rest = view().subarray(bytesAt, bytesAt + view().readUInt32LE(lenAt));
function next(len) {
  const bytes = rest.subarray(0, len);
  rest = rest.subarray(len);
  return bytes;
}
const nextNumber = () => Number(next(8).readBigUInt64LE());
if (next(4).readUInt32LE() !== 0) throw new Error(next(nextNumber()).toString());
const out = folders.at(-1);
fs.mkdirSync(out, { recursive: true });
for (let count = nextNumber(); count > 0; count--) {
  const name = next(nextNumber()).toString();
  fs.writeFileSync(path.join(out, name), next(nextNumber()));
}
