// Preloaded into the binary. Runs a shell command before one call of a `node:fs` function, and
// sends SIGKILL to the process before call number `killCallCount`, if that is set.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');

const { call, callCount = 1, command, killCallCount } = JSON.parse(process.env.INTERCEPTED_CALL);
const callOriginal = fs[call];
let count = 0;
fs[call] = (...args) => {
  // Only an in-place write passes a position.
  const isCounted = call !== 'writeSync' || typeof args[4] === 'number';
  if (isCounted && ++count === callCount) spawnSync('sh', ['-c', command], { stdio: 'ignore' });
  if (count === killCallCount) process.kill(process.pid, 'SIGKILL');
  return callOriginal(...args);
};
