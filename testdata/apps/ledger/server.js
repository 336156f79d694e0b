// A list of rows behind a login, kept in the file that DATA names.
const fs = require('fs');

const load = () => (fs.existsSync(process.env.DATA) ? JSON.parse(fs.readFileSync(process.env.DATA, 'utf8')) : []);
const head = '<!doctype html><title>Ledger</title><link rel=icon href="data:,">';

require('http').createServer((request, response) => {
  const [, what, name] = request.url.split('/').map(decodeURIComponent);
  if (what === 'login') return response.writeHead(303, { 'Set-Cookie': 'in=1', Location: '/' }).end();
  if (what === 'ledger.js') return response.end(fs.readFileSync('public/ledger.js'));
  if (what === 'rows') {
    if (request.method === 'POST') fs.writeFileSync(process.env.DATA, JSON.stringify([...load(), name]));
    if (request.method === 'DELETE') fs.writeFileSync(process.env.DATA, JSON.stringify(load().filter(row => row !== name)));
    return response.end(JSON.stringify(load()));
  }
  response.setHeader('Content-Type', 'text/html');
  if (!request.headers.cookie) {
    return response.end(`${head}<form method=post action=/login><input id=user><input id=password type=password><button>Log in</button></form>`);
  }
  response.end(`${head}<form><input id=name aria-label=Name><button>Add</button></form><p id=count></p>
    <table><thead><tr><th>Name<th>Actions<tbody></table><script src=/ledger.js></script>`);
}).listen(process.env.PORT, '127.0.0.1');
