// Reads a list of files as JSON, and prints those that Node cannot parse. It runs none of them.
'use strict';

const { readFileSync } = require('fs');
const { stripTypeScriptTypes } = require('module');
const { extname } = require('path');
const vm = require('vm');

const asScript = (text) => vm.compileFunction(text.replace(/^#!/, '//'));
const asModule = (text) => new vm.SourceTextModule(text);
function asTypeScript(text) {
  try {
    stripTypeScriptTypes(text);
  } catch (error) {
    // What this Node cannot strip, such as an enum, a loader may have compiled.
    if (error.code === 'ERR_INVALID_TYPESCRIPT_SYNTAX') throw error;
  }
}
const parsers = {
  '.js': [asModule, asScript],
  '.mjs': [asModule],
  '.cjs': [asScript],
  '.json': [JSON.parse],
  '.ts': [asTypeScript],
  '.mts': [asTypeScript],
  '.cts': [asTypeScript],
};

function refuses(parse, file) {
  try {
    parse(readFileSync(file, 'utf8').replace(/^\uFEFF/, ''));
    return false;
  } catch (error) {
    return error.name === 'SyntaxError';
  }
}

const files = JSON.parse(readFileSync(0, 'utf8'));
const refused = files.filter((file) => parsers[extname(file)]?.every((parse) => refuses(parse, file)));
process.stdout.write(JSON.stringify(refused));
