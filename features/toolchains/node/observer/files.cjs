// Notes the files that are loaded as code, and those that are only read.
'use strict';

const fs = require('fs');
const Module = require('module');
const vm = require('vm');
const { isPromise } = require('util').types;
const { basename, isAbsolute, resolve } = require('path');
const { once, before, after, callers, pathOf, isOwn, stems, quietly } = require('./journal.cjs');
const runners = require('./runners.cjs');

// These read files by the folder, whether anything uses them or not.
const crawlers = /[\\/]node_modules[\\/](jest-haste-map|tailwindcss|@tailwindcss|eslint|prettier|c8|nyc|istanbul[^\\/]*|v8-to-istanbul)[\\/]/;
const writes = fs.constants.O_WRONLY | fs.constants.O_TRUNC;

// A file elsewhere that has a changed file's name may be another copy of it.
const matters = (file) => isOwn(file) || stems.has(basename(file).split('.')[0]);

function loaded(name) {
  const file = pathOf(name).replace(/\?.*/, '');
  if (!isAbsolute(file)) return;
  runners.recognise(file);
  if (matters(file)) once('load', file);
}

function read(name, flags) {
  if (typeof name !== 'string' && !name?.href && !Buffer.isBuffer(name)) return;
  if (typeof flags === 'string' ? !flags.includes('r') : typeof flags === 'number' && flags & writes) return;
  const file = resolve(pathOf(name));
  if (file.endsWith('.tsbuildinfo')) return once('buildinfo', file);
  runners.recognise(file);
  if (!matters(file)) return;
  const stack = callers(12).filter((caller) => caller !== 'node:fs');
  // Node has no hook for ES modules that is free of side effects, but its loader reads them through fs.
  if (stack[0]?.startsWith('node:internal/modules/')) {
    once('load', file);
    if (stack[0].includes('/esm/')) doubt(file);
  } else if (isOwn(file)) {
    const reader = stack.find((caller) => isAbsolute(caller) && !caller.includes('graceful-fs'));
    if (!crawlers.test(reader)) once('open', file);
  }
}

for (const owner of [fs, fs.promises]) {
  for (const method of ['readFile', 'readFileSync', 'openAsBlob']) before(owner, method, ([file]) => read(file));
  for (const method of ['open', 'openSync']) before(owner, method, ([file, flags]) => read(file, flags));
  for (const method of ['copyFile', 'copyFileSync', 'cp', 'cpSync']) {
    before(owner, method, ([from]) => isOwn(resolve(pathOf(from))) && once('copy', resolve(pathOf(from))));
  }
}

// A caller may catch a failed import, and Node does not always say that it failed. So syntax.cjs looks after the
// run at whether these files parse.
function doubt(file) {
  if (!isOwn(file)) return;
  once('node', process.execPath);
  once('doubt', file);
}

const { compileFunction } = vm;
const isCommonJS = quietly((text) => Boolean(compileFunction(text.replace(/^#!/, '//'))));

// A hook that cannot compile a file, such as Babel's, never hands it on to Node.
const handedOn = new Map();
before(Module.prototype, '_compile', ([text, file]) => isOwn(file) && handedOn.set(file, text));
function failed(file) {
  // An ES module that `require` refuses may be imported next.
  if (handedOn.has(file) && isCommonJS(handedOn.get(file))) once('raised', file);
  if (handedOn.has(file) || /\.(m?js|json)$/.test(file)) doubt(file);
  else if (isOwn(file)) once('uncompiled', file);
}

// By the end of `load`, Node has put a module's exports aside for those that import it.
after(Module.prototype, '_compile', ([, file], module) => runners.adapt(module, file));

const { load } = Module.prototype;
const [willLoad, didFail] = [quietly(loaded), quietly(failed)];
const didEnd = quietly((file, threw) => isOwn(file) && once(threw ? 'raised' : 'finished', file));
Module.prototype.load = function (file, ...rest) {
  willLoad(file);
  // To catch the error and throw it again would change where Node says that it arose.
  let threw = true;
  try {
    const result = load.call(this, file, ...rest);
    threw = false;
    return result;
  } finally {
    if (threw) didFail(file);
    else didEnd(file, false);
  }
};

// From version 22, Node says how each `import()` ends. An address with a query is a copy of the module for one test.
function imported({ url, parentURL, error }) {
  const addresses = /^(\.|\/|file:)/.test(url) ? [new URL(url, parentURL ?? 'file:').href] : [];
  // The module whose body threw may be one that the imported module imports.
  const thrower = /^ +at (file:.+):\d+:\d+\n +at ModuleJob\.run/m.exec(error?.stack)?.[1];
  for (const address of thrower ? [...addresses, thrower] : addresses) {
    if (!error || !address.includes('?')) didEnd(pathOf(address), Boolean(error));
  }
}
require('diagnostics_channel').subscribe?.('tracing:module.import:asyncEnd', quietly(imported));

// Jest, Vitest and other runners compile modules themselves.
const nameIn = (options) => options?.filename ?? options?.identifier ?? (typeof options === 'string' ? options : '');
const fileIn = (options) => pathOf(nameIn(options)).replace(/\?.*/, '');
const optionsAt = { Script: 1, SourceTextModule: 1, runInThisContext: 1, runInContext: 2, runInNewContext: 2, compileFunction: 2 };
for (const [method, at] of Object.entries(optionsAt)) {
  // Those that only compile throw if the text does not parse.
  (method.startsWith('run') ? before : after)(vm, method, (args) => {
    loaded(fileIn(args[at]));
    runners.watchVitest(globalThis);
    if (method === 'runInContext') runners.watchVitest(args[1]);
  });
}
before(vm.Script.prototype, 'runInContext', ([context]) => runners.watchVitest(context));

// followed returns a stand-in for the function in which a runner has wrapped a module, to note how it ends.
function followed(wrapper, file) {
  return new Proxy(wrapper, {
    apply(real, self, args) {
      let [threw, result] = [true, undefined];
      try {
        result = Reflect.apply(real, self, args);
        threw = false;
        return result;
      } finally {
        if (isPromise(result)) result.then(() => didEnd(file, false), () => didEnd(file, true));
        else didEnd(file, threw);
      }
    },
  });
}

// Jest before 30 puts the function in an object, under this name.
const JEST_WRAPPER = 'Object.<anonymous>';
function follow(made, file) {
  if (!runners.wrapsModules() || !isOwn(file)) return made;
  if (typeof made === 'function') return followed(made, file);
  return typeof made?.[JEST_WRAPPER] === 'function' ? { [JEST_WRAPPER]: followed(made[JEST_WRAPPER], file) } : made;
}

const scriptOptions = new WeakMap();
vm.Script = new Proxy(vm.Script, {
  construct(real, args, target) {
    const script = Reflect.construct(real, args, target);
    scriptOptions.set(script, args[1]);
    return script;
  },
});
for (const [owner, method, at] of [
  [vm, 'runInThisContext', 1], [vm, 'runInContext', 2], [vm, 'compileFunction', 2], [vm.Script.prototype, 'runInContext'],
]) {
  const look = quietly((made, self, args) => follow(made, fileIn(at ? args[at] : scriptOptions.get(self))));
  owner[method] = new Proxy(owner[method], {
    apply(real, self, args) {
      const made = Reflect.apply(real, self, args);
      return look(made, self, args) ?? made;
    },
  });
}
