// Tells which runner a process is, and notes how each of its tests ended.
'use strict';

const { AsyncResource } = require('async_hooks');
const { resolve } = require('path');
const { write, once, before, quietly, pathOf, callers, isOwn } = require('./journal.cjs');

// A runner is known by a file that it cannot work without.
const signs = Object.entries({
  jest: /^(jest-runtime|@jest\/core)\/build\/index\.js/,
  vitest: /^vitest\/(vitest\.mjs|dist\/workers?[/.])/,
  mocha: /^mocha\/lib\/runner\.c?js/,
  tsc: /^(typescript\/lib\/_?tsc\.js|vue-tsc\/bin\/|svelte-check\/bin\/)/,
  vite: /^rollup\/dist\/(es\/)?rollup\.js/,
  webpack: /^webpack\/lib\/Compiler\.js/,
  next: /^next\/dist\/build\/index\.js/,
  browser: /^(playwright\/lib\/runner\/|cypress\/bin\/|karma\/lib\/server\.js|@wdio\/cli\/|@web\/test-runner\/|@vitest\/browser\/dist\/index\.js)/,
  native: /^(@rspack\/core\/dist\/index\.js|@parcel\/core\/lib\/Parcel\.js|rolldown\/dist\/index\.mjs)/,
});

function inPackage(file) {
  const at = file.lastIndexOf('node_modules');
  return at < 0 ? '' : file.slice(at + 'node_modules/'.length).replaceAll('\\', '/');
}

const seen = new Set();
// These runners wrap each module in a function of their own.
const wrapsModules = () => seen.has('jest') || seen.has('vitest');

function recognise(file) {
  const name = inPackage(file);
  for (const [runner, sign] of signs) {
    if (!sign.test(name)) continue;
    once('runner', runner);
    seen.add(runner);
  }
  if (name.startsWith('next/dist/build/turbopack-build/') && process.env.TURBOPACK) once('runner', 'native');
}

const result = (file, name, status) => write({ kind: 'test', file, name, status });
// Between these two a process has tests to finish.
const begin = () => write({ kind: 'begin' });
const end = () => write({ kind: 'end' });

// adapt listens in on a module of a runner that has just been loaded.
function adapt(module, file) {
  const name = inPackage(file);
  if (name === '@jest/test-result/build/index.js') watchJest(module);
  else if (/^mocha\/lib\/runner\.c?js/.test(name)) watchMocha(module.exports.Runner ?? module.exports);
  else if (/^mocha\/lib\/suite\.c?js/.test(name)) watchMochaHooks(module.exports.Suite ?? module.exports);
  else if (name === 'esbuild/lib/main.js') watchEsbuild(module);
  else if (name === 'webpack/lib/Compilation.js') watchWebpack(module.exports);
  else if (name === 'tape/lib/test.js') watchTape(module.exports);
  else if (name === 'ava/lib/worker/channel.cjs') watchAva(module);
}

// The exports of a compiled module cannot be changed in place.
const changeable = (module) => (module.exports = Object.defineProperty({ ...module.exports }, '__esModule', { value: true }));

function watchJest(module) {
  before(changeable(module), 'addResult', ([, suite]) => {
    once('suite', suite.testFilePath);
    for (const test of suite.testResults) {
      const status = test.status === 'passed' || test.status === 'failed' ? test.status : 'skipped';
      result(suite.testFilePath, [...test.ancestorTitles, test.title].join(' › '), status);
    }
  });
}

function watchMocha(Runner) {
  const statuses = { pass: 'passed', fail: 'failed', pending: 'skipped' };
  before(Runner.prototype, 'emit', ([event, test], runner) => {
    if (event === 'start') {
      begin();
      // A dry run reports every test as passed, and calls none.
      if (runner._opts?.dryRun) once('runner', 'mocha:dry');
      for (const suite of runner.suite.suites) if (suite.file) once('suite', suite.file);
    } else if (event === 'end') end();
    // In parallel mode the workers report, and the first process gets copies with no `run`.
    else if (Object.hasOwn(statuses, event) && test.run) result(test.file, test.fullTitle(), statuses[event]);
  });
}

// A hook outside any `describe` serves every file's tests, and Mocha does not keep the name of its own file.
function watchMochaHooks(Suite) {
  for (const method of ['beforeAll', 'afterAll', 'beforeEach', 'afterEach']) {
    before(Suite.prototype, method, (_, suite) => {
      if (suite.root) for (const file of callers(12).filter(isOwn).slice(0, 1)) once('hook', file);
    });
  }
}

// Tape names its assertions and not their files, so only the file is noted.
function watchTape(Test) {
  once('runner', 'tape');
  before(Test.prototype, '_assert', ([, options]) => {
    if (!options.skip && !options.extra?.skip) for (const file of callers(12).filter(isOwn)) once('asserted', file);
  });
}

// A worker of AVA runs one file, and sends each result to the first process.
function watchAva(module) {
  const statuses = { 'test-passed': 'passed', 'test-failed': 'failed' };
  before(module.exports, 'send', ([{ type, title, skip, todo }]) => {
    const status = type === 'selected-test' && (skip || todo) ? 'skipped' : statuses[type];
    if (!status) return;
    once('runner', 'ava');
    result(module.require('./options.cjs').get().file, title, status);
  });
}

const watched = new WeakSet();

// A worker of Vitest hands its live tree of tests to `rpc`, and then tells it of each change.
function watchVitest(scope) {
  const state = scope.__vitest_worker__;
  if (!state?.rpc || watched.has(state.rpc)) return;
  once('runner', 'vitest');
  const open = new Set();
  const report = (file, task, names) => {
    for (const child of task.tasks ?? []) report(file, child, [...names, child.name]);
    if (!task.tasks) result(file, names.join(' > '), { pass: 'passed', fail: 'failed' }[task.result?.state] ?? 'skipped');
  };
  const listeners = {
    onCollected: (files) => files.forEach((file) => (once('suite', file.filepath), open.add(file))),
    onTaskUpdate() {
      for (const file of open) {
        if (!['pass', 'fail', 'skip', 'todo'].includes(file.result?.state)) continue;
        open.delete(file);
        report(file.filepath, file, []);
      }
    },
  };
  state.rpc = new Proxy(state.rpc, {
    get(rpc, method) {
      const real = rpc[method];
      return Object.hasOwn(listeners, method) ? Object.assign((...args) => (quietly(listeners[method])(...args), real(...args)), real) : real;
    },
  });
  watched.add(state.rpc);
}

// esbuild reads files in a program of its own, and lists them if it is asked to.
function watchEsbuild(module) {
  const esbuild = changeable(module);
  for (const method of ['build', 'buildSync']) {
    const real = esbuild[method];
    esbuild[method] = (options) => {
      if (!options?.entryPoints && !options?.stdin) return real(options);
      const note = (built) => {
        quietly(() => {
          for (const input of Object.keys(built.metafile.inputs)) {
            if (!input.includes('node_modules/')) once('bundle', resolve(options.absWorkingDir ?? '', input));
          }
          if (!options.metafile) built.metafile = undefined;
        })();
        return built;
      };
      const built = real({ ...options, metafile: true });
      return method === 'build' ? built.then(note) : note(built);
    };
  }
  // tsx has Node's loader read a file, and only then compiles it.
  const { transform } = esbuild;
  esbuild.transform = (text, options) => transform(text, options).catch((error) => {
    quietly(() => error.errors.length > 0 && once('unparsed', pathOf(options.sourcefile).replace(/\?.*/, '')))();
    throw error;
  });
  if (esbuild.default) esbuild.default = esbuild;
}

// With a warm cache webpack reads no source.
function watchWebpack(Compilation) {
  before(Compilation.prototype, 'seal', (_, compilation) => {
    for (const { resource } of compilation.modules) {
      if (resource && !inPackage(resource)) once('bundle', resource.replace(/\?.*/, ''));
    }
  });
}

let rootTest;

// Each test of node:test is an AsyncResource, and the first that runs leads to all the others.
function watchNodeTest() {
  const { prototype } = AsyncResource;
  const real = prototype.runInAsyncScope;
  before(prototype, 'runInAsyncScope', (_, resource) => {
    if (rootTest || !Array.isArray(resource.subtests)) return;
    let top = resource;
    while (top.parent ?? top.parentTest) top = top.parent ?? top.parentTest;
    if (!top.harness) return;
    rootTest = top;
    prototype.runInAsyncScope = real;
  });
}

function reportNodeTest() {
  // The process that `node --test` begins with has a test for each file, and runs none of them.
  const starter = process.execArgv.includes('--test') && !/test-isolation[= ]none/.test(process.execArgv.join(' '));
  if (starter || !process.moduleLoadList.includes('NativeModule internal/test_runner/harness')) return;
  once('runner', 'node:test');
  let finished = true;
  const report = (test, excused) => {
    const skipped = excused || test.skipped || test.isTodo;
    const file = test.loc?.file ? pathOf(test.loc.file) : '';
    finished &&= Boolean(test.endTime) || Boolean(skipped);
    for (const child of test.subtests) report(child, skipped);
    if (test.constructor.name === 'Suite' && !skipped) return;
    if (skipped || test.endTime) result(file, test.name, skipped ? 'skipped' : test.passed ? 'passed' : 'failed');
  };
  begin();
  for (const test of rootTest?.subtests ?? []) report(test, false);
  if (finished) end();
}

module.exports = { recognise, wrapsModules, adapt, watchVitest, watchNodeTest, reportNodeTest };
