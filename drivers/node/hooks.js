// Runs inside the target. It reports outbound HTTP and uncaught errors, and
// describes values for probes. It must never change what the program does, so
// every hook swallows its own faults, and it removes itself when the lease lapses.

function install(require, { token, binding, opened, mostMisses }) {
  const LEASE_TICKS = 15;
  const LONGEST_VALUE = 500;
  const MOST_LOCALS = 40;
  const KEY = Symbol.for('proofmark');

  const channels = require('node:diagnostics_channel');
  const { errorMonitor } = require('node:events');
  const { inspect, types } = require('node:util');
  // A test's fake timers replace the globals.
  const { setInterval, clearInterval, setTimeout, clearTimeout } = require('node:timers');

  const send = globalThis[binding];
  delete globalThis[binding];
  opened = globalThis[KEY]?.handOver() || opened;

  let active = true;
  const undo = [];
  const report = (event) => active && send(JSON.stringify(event));
  const safely = (hook) => (...args) => {
    try {
      return hook(...args);
    } catch {}
  };

  function subscribe(name, hook) {
    const channel = channels.channel(name);
    const listener = safely(hook);
    channel.subscribe(listener);
    undo.push(() => channel.unsubscribe(listener));
  }

  function listen(event, hook) {
    const listener = safely(hook);
    process.on(event, listener);
    undo.push(() => process.off(event, listener));
  }

  // begin returns the function that reports the end of a request, once.
  function begin(client, method, url, headers) {
    const started = performance.now();
    let done = false;
    headers = headers.slice(0, 50).map(([name, value]) => ({ name: String(name), value: String(value).slice(0, LONGEST_VALUE) }));
    return safely((end) => {
      if (!done) report({ http: { client, method, url, headers, ms: Math.round(performance.now() - started), ...end } });
      done = true;
    });
  }

  const failed = (error) => ({ failure: String(error?.code ?? error?.message ?? error) });
  const pending = new WeakMap();

  function watchFetch() {
    // Older versions of undici keep the headers as one text, newer ones as a flat list.
    const pairs = (headers) =>
      typeof headers === 'string'
        ? headers.split('\r\n').filter(Boolean).map((line) => line.split(/: (.*)/s))
        : headers.flatMap((name, i) => (i % 2 ? [] : [[name, headers[i + 1]]]));
    subscribe('undici:request:create', ({ request }) => {
      pending.set(request, begin('fetch', request.method, new URL(request.origin).origin + request.path, pairs(request.headers)));
    });
    subscribe('undici:request:headers', ({ request, response }) => {
      if (response.statusCode >= 200) pending.get(request)?.({ status: response.statusCode });
    });
    subscribe('undici:request:error', ({ request, error }) => pending.get(request)?.(failed(error)));
  }

  function watchHTTP() {
    function start({ request }) {
      if (pending.has(request)) return;
      const origin = request.path.startsWith('/') ? `${request.protocol}//${request.getHeader('host') ?? request.host}` : '';
      const end = begin('http', request.method, origin + request.path, Object.entries(request.getHeaders()));
      pending.set(request, end);
      request.on(errorMonitor, (error) => end(failed(error)));
    }
    subscribe('http.client.request.created', start);
    subscribe('http.client.request.start', start);
    subscribe('http.client.response.finish', ({ request, response }) => {
      start({ request });
      if (response.statusCode >= 200) pending.get(request)({ status: response.statusCode });
    });
    subscribe('http.server.response.finish', ({ request, response }) => {
      if (response.statusCode >= 500) report({ error: `${request.method} ${request.originalUrl ?? request.url} -> ${response.statusCode}` });
    });
  }

  // Node 20 has no channel for http2, and exports no session class. A session
  // over a stream that leads nowhere gives the prototype that all of them share.
  function watchHTTP2() {
    const nowhere = new (require('node:stream').Duplex)({ read() {}, write: (_chunk, _encoding, done) => done() });
    nowhere.connecting = true;
    const sample = require('node:http2').connect('http://localhost', { createConnection: () => nowhere });
    const prototype = Object.getPrototypeOf(sample);
    sample.on('error', () => {}).destroy();

    const follow = safely((stream) => {
      const sent = stream.sentHeaders;
      const isGRPC = String(sent['content-type']).startsWith('application/grpc');
      const url = `${sent[':scheme']}://${sent[':authority'] ?? sent.host}${sent[':path']}`;
      const end = begin(isGRPC ? 'grpc' : 'http2', sent[':method'], url, Object.entries(sent).filter(([name]) => name[0] !== ':'));
      let status;
      const answered = (headers) => {
        status ??= headers[':status'];
        if (!isGRPC) end({ status });
        else if ('grpc-status' in headers) end({ status, grpc: Number(headers['grpc-status']) });
      };
      stream.once('response', answered).once('trailers', answered);
      stream.once(errorMonitor, (error) => end(failed(error)));
      stream.once('close', () => end({ status, failure: 'closed with no answer' }));
    });
    const original = prototype.request;
    function request(...args) {
      const stream = original.apply(this, args);
      if (active) follow(stream);
      return stream;
    }
    prototype.request = request;
    undo.push(() => prototype.request === request && (prototype.request = original));
  }

  // show goes as deep as fits, and calls none of the program's getters or inspectors.
  function show(value) {
    if (types.isNativeError(value)) return `${value.name}: ${value.message}`.slice(0, LONGEST_VALUE);
    let text;
    for (let depth = 0; depth < 4; depth++) {
      const deeper = inspect(value, {
        depth, customInspect: false, showProxy: true, colors: false, breakLength: Infinity, compact: true,
        maxArrayLength: 20, maxStringLength: LONGEST_VALUE,
      });
      if (deeper === text || (text && deeper.length > LONGEST_VALUE)) break;
      text = deeper;
      if (text.length > LONGEST_VALUE) break;
    }
    // The rest of a large object, such as a request, is noise.
    const kept = typeof value === 'string' || text.length <= LONGEST_VALUE ? LONGEST_VALUE : 100;
    return text.length > kept ? text.slice(0, kept) + '…' : text;
  }

  function locals(scopes) {
    const found = new Map();
    for (const scope of scopes) {
      const isModule = '__filename' in scope;
      for (const name of Object.keys(scope)) {
        if (found.has(name) || found.size >= MOST_LOCALS) continue;
        if (isModule && ['exports', 'require', 'module', '__filename', '__dirname'].includes(name)) continue;
        found.set(name, safely(() => show(scope[name]))() ?? '<unavailable>');
      }
    }
    return [...found].map(([name, value]) => ({ name, value }));
  }

  const misses = new Map();
  function test(probe, condition) {
    const count = (misses.get(probe) ?? 0) + 1;
    if (count > mostMisses) return false;
    let failure;
    try {
      if (condition()) return true;
    } catch (error) {
      failure = show(error);
    }
    misses.set(probe, count);
    if (count === 1 || count === mostMisses) report({ miss: { probe, failure, limit: count === mostMisses ? count : 0 } });
    return false;
  }

  let ticks = 0;
  let since = Date.now() - process.uptime() * 1000;
  const required = new Set();
  const holds = (caller) => caller === token && active;
  function beat(caller) {
    if (!holds(caller)) return null;
    ticks = 0;
    const answer = { since, required: Object.keys(require.cache ?? {}).filter((file) => !required.has(file)) };
    for (const file of answer.required) required.add(file);
    since = Date.now();
    return answer;
  }

  let closing;
  function handOver() {
    active = false;
    clearTimeout(closing);
    for (const step of undo.splice(0)) safely(step)();
    delete globalThis[KEY];
    return opened;
  }

  // leave says whether the inspector will close: an open one lets any local program in.
  function leave(caller) {
    if (caller !== token || !handOver()) return false;
    Object.defineProperty(globalThis, KEY, { configurable: true, value: { handOver, beat, leave: () => false, test: () => false } });
    closing = setTimeout(() => {
      delete globalThis[KEY];
      require('node:inspector').close();
    }, 10).unref();
    return true;
  }

  // Ticks, not the clock, so that a suspended machine does not end the lease.
  const lease = setInterval(() => ++ticks > LEASE_TICKS && leave(token), 1000).unref();
  undo.push(() => clearInterval(lease));

  for (const watch of [watchFetch, watchHTTP, watchHTTP2]) safely(watch)();
  listen('uncaughtExceptionMonitor', (error) => {
    report({ error: `Uncaught ${show(error)}` });
    report({ log: { level: 'uncaught', text: String(error?.stack ?? error) } });
  });
  listen('exit', (code) => code && report({ error: `The process exited with code ${code}` }));

  const hooks = { holds, beat, leave, handOver, test, show, locals, hold: (error) => show((hooks.thrown = error)) };
  Object.defineProperty(globalThis, KEY, { configurable: true, value: hooks });
}
