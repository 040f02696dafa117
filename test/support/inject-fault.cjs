// Preloaded into the binary. Injects a fault immediately before a given call of a `node:fs`
// function, so that it occurs at the same point on every machine.
const fs = require('node:fs');

const { call, callCount, action, file } = JSON.parse(process.env.INJECTED_FAULT);

const actions = {
  truncate: () => fs.truncateSync(file, 1 << 20),
  overwrite: () => fs.writeFileSync(file, fs.readFileSync(`${file}.next`), { flag: 'r+' }),
  replace: () => fs.renameSync(`${file}.next`, file),
  remove: () => fs.rmSync(file),
};

const callOriginal = fs[call];
let observedCallCount = 0;
fs[call] = (...args) => {
  // Modules are read without a position argument; the input file is read with one.
  const isCounted = call !== 'readSync' || typeof args[4] === 'number';
  if (isCounted && ++observedCallCount === callCount) {
    fs.writeFileSync(`${process.env.HOME}/fault-injected`, '');
    if (action in actions) actions[action]();
    else process.kill(process.pid, action);
  }
  return callOriginal(...args);
};
