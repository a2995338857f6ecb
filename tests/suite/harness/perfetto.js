// Opens a trace in the WebAssembly build of Perfetto's trace processor, as its viewer does, and prints
// one line of JSON. The arguments are the folder of that build, and the trace.

const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { runInThisContext } = require("node:vm");

const [folder, trace] = process.argv.slice(2);
const SUMMARY = `select '<<' || json_object(
  'slices', (select count(*) from slice),
  'errors', (select json_group_array(name) from stats where severity != 'info' and value > 0)) || '>>'`;

// The bundle is written for a browser's worker.
Object.assign(globalThis, {
  self: globalThis,
  WorkerGlobalScope: class {},
  location: { href: "" },
  XMLHttpRequest: class {
    open(_, name) {
      this.response = readFileSync(join(folder, name));
    }
    send() {}
  },
});
const node = process;
globalThis.process = undefined;
runInThisContext(readFileSync(join(folder, "engine_bundle.js"), "utf8"));
globalThis.process = node;

// Requests are protocol buffers.
const varint = (number) =>
  number < 128 ? [number] : [(number % 128) | 128, ...varint(number >>> 7)];
const whole = (field, number) => Buffer.from([...varint(field << 3), ...varint(number)]);
const nested = (field, ...parts) => {
  const bytes = Buffer.concat(parts);
  return Buffer.concat([
    Buffer.from([...varint((field << 3) | 2), ...varint(bytes.length)]),
    bytes,
  ]);
};
const [APPEND, FINALIZE, QUERY] = [1, 2, 3];
const requests = [
  [APPEND, nested(101, readFileSync(trace))],
  [FINALIZE],
  [QUERY, nested(103, nested(1, Buffer.from(SUMMARY)))],
];

let replies = "";
const port = { postMessage: (bytes) => (replies += Buffer.from(bytes).toString()) };
self.onmessage({ data: port });
setImmediate(() => {
  requests.forEach(([method, ...args], place) =>
    port.onmessage({ data: nested(1, whole(1, place + 1), whole(2, method), ...args) }),
  );
  console.log(replies.match(/<<(\{.*\})>>/)?.[1] ?? replies);
});
