// The journal of one process: a line of JSON for each event, written at once so that a kill loses nothing.
'use strict';

// Tests replace these with mocks, and need not put them back.
const { openSync, readFileSync, writeSync } = require('fs');
const { isAbsolute, join, sep } = require('path');
const { fileURLToPath } = require('url');
const { getEnvironmentData, setEnvironmentData } = require('worker_threads');
const { stringify } = JSON;
const { apply, construct } = Reflect;
const RealError = Error;

const { root, stems, wanted } = JSON.parse(readFileSync(join(__dirname, 'settings'), 'utf8'));
const name = getEnvironmentData('proofmark.journal') ?? `${process.pid}-${process.hrtime.bigint()}`;
setEnvironmentData('proofmark.journal', name);

let descriptor;
let unwritten = '';
function write(event) {
  unwritten += stringify(event) + '\n';
  try {
    descriptor ??= openSync(join(__dirname, name + '.journal'), 'a');
    writeSync(descriptor, unwritten);
    unwritten = '';
  } catch {
    // A test has mocked the file system. The next event tries again.
  }
}

const written = new Set();
function once(kind, file) {
  if (written.has(kind + file)) return;
  written.add(kind + file);
  write({ kind, file });
}

function quietly(work) {
  return function (...args) {
    try {
      return apply(work, this, args);
    } catch {
      return undefined;
    }
  };
}

// before has see look at the arguments of every call of a method. A proxy keeps the method's name and properties.
function before(owner, method, see) {
  if (typeof owner[method] !== 'function') return;
  const look = quietly(see);
  owner[method] = new Proxy(owner[method], {
    apply: (real, self, args) => (look(args, self), apply(real, self, args)),
    construct: (real, args, target) => (look(args), construct(real, args, target)),
  });
}

// after is like before, for the calls that do not throw.
function after(owner, method, see) {
  if (typeof owner[method] !== 'function') return;
  const look = quietly(see);
  const seen = (result, args, self) => (look(args, self), result);
  owner[method] = new Proxy(owner[method], {
    apply: (real, self, args) => seen(apply(real, self, args), args, self),
    construct: (real, args, target) => seen(construct(real, args, target), args),
  });
}

function pathOf(file) {
  const text = String(file);
  return text.startsWith('file:') ? fileURLToPath(text) : text;
}

// callers lists the files on the stack, innermost first, without the observer's.
function callers(depth) {
  const { prepareStackTrace, stackTraceLimit } = RealError;
  try {
    RealError.prepareStackTrace = (_, sites) => sites;
    RealError.stackTraceLimit = depth;
    const sites = new RealError().stack.filter((site) => !site.isAsync());
    return sites.map((site) => pathOf(site.getFileName() ?? '')).filter((file) => file && !file.startsWith(__dirname));
  } finally {
    RealError.prepareStackTrace = prepareStackTrace;
    RealError.stackTraceLimit = stackTraceLimit;
  }
}

const fold = process.platform === 'win32' ? (file) => file.toLowerCase().replaceAll('/', sep) : (file) => file;
const inside = fold(root + sep);

// isOwn reports whether a file lies in the workspace, outside its dependencies.
function isOwn(file) {
  file = fold(file);
  return isAbsolute(file) && file.startsWith(inside) && !file.includes(`${sep}node_modules${sep}`, inside.length - 1);
}

module.exports = {
  write, once, quietly, before, after, callers, pathOf, isOwn, wanted,
  stems: new Set(stems),
  silence: () => setEnvironmentData('proofmark.silent', true),
  silenced: () => getEnvironmentData('proofmark.silent') === true,
};
