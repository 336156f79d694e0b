async function send(method, name) {
  const rows = await (await fetch('/rows/' + encodeURIComponent(name), { method })).json();
  document.querySelector('#count').textContent = 'Rows: ' + rows.length;
  const body = document.querySelector('tbody');
  body.replaceChildren();
  for (const name of rows) {
    const row = body.insertRow();
    row.insertCell().append(name);
    row.insertCell().append(Object.assign(document.createElement('button'), { textContent: 'Delete', onclick: () => send('DELETE', name) }));
  }
}

document.querySelector('form').onsubmit = event => {
  event.preventDefault();
  send('POST', document.querySelector('#name').value);
};
send('GET', '');
