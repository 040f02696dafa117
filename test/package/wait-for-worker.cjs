// The main thread runs the tasks of a failed worker, so a correct result does not prove that workers
// start. This preloaded script blocks the main thread until a worker has claimed a task, and then
// creates the file `claimed`.
const fs = require('node:fs');
const { Worker } = require('node:worker_threads');

const { postMessage } = Worker.prototype;
Worker.prototype.postMessage = function (message, transfer) {
  postMessage.call(this, message, transfer);
  const { counters } = message.request;
  for (let elapsedMs = 0; elapsedMs < 30_000 && counters[0] === 0; elapsedMs += 10) {
    Atomics.wait(counters, 0, 0, 10);
  }
  if (counters[0] > 0) fs.writeFileSync('claimed', '');
};
