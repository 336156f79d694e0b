// Notes where this process listens and what it connects to, in the file "connections" beside this one.
"use strict";

const { appendFileSync } = require("node:fs");
const net = require("node:net");

/** @type {Set<string>} */
const noted = new Set();

/** @param {string} line */
function note(line) {
  if (noted.has(line)) return;
  noted.add(line);
  try {
    appendFileSync(__dirname + "/connections", line + "\n");
  } catch {
    // The run has ended, or may not write.
  }
}

const { listen } = net.Server.prototype;
/**
 * @this {net.Server}
 * @param {any} args
 */
net.Server.prototype.listen = function (...args) {
  this.once("listening", () => {
    const address = this.address();
    note("listen\t" + (typeof address === "string" ? address : address?.port));
  });
  return listen.apply(this, args);
};

const { connect } = net.Socket.prototype;
/**
 * @this {net.Socket}
 * @param {any} args
 */
net.Socket.prototype.connect = function (...args) {
  const [options] = args.flat();
  this.once("connect", () => note("connect\t" + (this.remotePort ?? options?.path ?? options) + "\t" + (this.remoteAddress ?? "")));
  return connect.apply(this, args);
};
