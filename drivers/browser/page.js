// The driver's work inside a page. Each method's `this` is an element or a
// text node; a result with `wait` says why the element is not ready yet.
(() => {
  const element = node => (node.nodeType === 3 ? node.parentElement ?? node.parentNode.host : node.documentElement ?? node);
  const parent = el => el.assignedSlot ?? el.parentElement ?? el.getRootNode().host;
  const within = (el, ancestor) => Boolean(el) && (el === ancestor || within(parent(el), ancestor));
  const name = el => `<${el.localName}${el.id ? '#' + el.id : el.classList[0] ? '.' + el.classList[0] : ''}>`;
  const boxes = el => [...el.getClientRects()].filter(box => box.width > 0 && box.height > 0);
  const visible = el =>
    el.localName === 'option'
      ? visible(el.closest('select') ?? el.parentElement)
      : getComputedStyle(el).display === 'contents'
        ? [...el.children].some(visible)
        : el.checkVisibility({ visibilityProperty: true, checkVisibilityCSS: true }) && boxes(el).length > 0;
  const disabled = el => Boolean(el.closest(':is(button, input, select, textarea, option):disabled, [aria-disabled=true]'));
  const focused = el => within(el.getRootNode().activeElement, el) || (el.isContentEditable && within(el, el.getRootNode().activeElement));
  const unready = el => (!el.isConnected ? 'is no longer in the page' : !visible(el) ? 'is not visible' : '');
  const changed = el => ['input', 'change'].forEach(type => el.dispatchEvent(new Event(type, { bubbles: true, composed: true })));
  const control = node => element(node).control ?? element(node);

  function* roots(root) {
    if (root.shadowRoot) yield* roots(root.shadowRoot);
    yield root;
    for (const el of root.querySelectorAll('*')) if (el.shadowRoot) yield* roots(el.shadowRoot);
  }

  // innerText leaves out shadow trees, and gives a hidden element's source text.
  function shownText(el) {
    const rendered = part => part.checkVisibility() || getComputedStyle(part).display === 'contents' && parent(part) && rendered(parent(part));
    const own = part => (rendered(part) ? part.innerText ?? part.textContent : '');
    const shadow = root => [...root.childNodes].map(n => (n.nodeType === 1 ? own(n) : n.nodeType === 3 && rendered(root.host) ? n.data : ''));
    const buttons = root => [...root.querySelectorAll('input:is([type=submit], [type=button], [type=reset])')].filter(visible).map(b => b.value);
    return [...roots(el)].flatMap(root => [...(root.host ? shadow(root) : [own(root)]), ...buttons(root)]).join(' ').replace(/\s+/g, ' ').trim();
  }

  // nearest returns the part of a long text around the longest piece of `wanted` that it has.
  function nearest(text, wanted) {
    const [lower, sought] = [text.toLowerCase(), wanted.toLowerCase().slice(0, 300)];
    let best = '';
    for (let from = 0; from + best.length < sought.length; from++) {
      while (from + best.length < sought.length && lower.includes(sought.substr(from, best.length + 1))) best = sought.substr(from, best.length + 1);
    }
    if (text.length <= 200 || best.trim().length < 3) return '';
    const start = Math.max(0, lower.indexOf(best) - 60);
    const end = start + Math.min(best.length, 100) + 140;
    return (start > 0 ? '…' : '') + text.slice(start, end) + (end < text.length ? '…' : '');
  }

  function aim(el) {
    let wait = 'is outside the viewport';
    for (const block of ['nearest', 'center', 'end']) {
      el.scrollIntoView({ block, inline: block, behavior: 'instant' });
      for (const box of boxes(el)) {
        const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
        const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
        const hit = el.getRootNode().elementFromPoint(x, y);
        const first = el.getClientRects()[0];
        if (within(hit, el) || hit?.closest('label')?.control === el) return { x: x - first.left, y: y - first.top };
        if (hit) wait = `is covered by ${name(hit)}`;
      }
    }
    return { wait };
  }

  const methods = {
    query(selector) {
      const all = [...roots(this)].flatMap(root => [...root.querySelectorAll(selector)]);
      const shown = all.filter(visible);
      return shown.length > 0 ? shown : all.slice(0, 1000);
    },

    // pointed returns what the mouse should go to: a hidden checkbox is worked by its label.
    pointed() {
      const el = element(this);
      const tiny = !boxes(el).some(box => box.width > 1 && box.height > 1);
      return [(tiny && [...(el.labels ?? [])].find(visible)) || el];
    },

    // point returns a spot that the mouse can reach, from the corner of the element's first box.
    point(enabled) {
      const wait = unready(this) || (enabled && disabled(control(this)) ? 'is disabled' : '');
      if (wait) return { wait };
      const moves = ({ effect, playState }) =>
        playState === 'running' && effect?.getComputedTiming().endTime <= 2000 && within(this, effect.target) &&
        effect.getKeyframes().some(frame => Object.keys(frame).some(key => /transform|translate|scale|left|top|right|bottom|margin|height|width/i.test(key)));
      return document.getAnimations().some(moves) ? { wait: 'is still moving' } : aim(this);
    },

    label() {
      const el = control(this);
      const words = ['type', 'autocomplete', 'name', 'id', 'aria-label', 'placeholder'].map(key => el.getAttribute(key));
      return { text: [...words, ...[...(el.labels ?? [])].map(label => label.textContent)].join('|') };
    },

    focus() {
      const el = control(this);
      const wait = unready(el) || (disabled(el) ? 'is disabled' : '');
      if (!wait) el.focus();
      return { wait: wait || (focused(el) || el === document.body ? '' : 'does not take the focus') };
    },

    // clear selects a field's text, or sets the value of one that takes no typing.
    clear(text, orChoose) {
      const el = control(this);
      const input = el.localName === 'input';
      if (el.localName === 'select') return orChoose ? { done: true, ...methods.choose.call(el, [text]) } : { fail: 'is a <select>; use bdt_select' };
      if (input && el.type === 'file') return { fail: 'is a file input; use bdt_upload' };
      if (input && /^(checkbox|radio|submit|button|reset|image)$/.test(el.type)) return { fail: `is a ${el.type} input; use bdt_click` };
      if (!input && el.localName !== 'textarea' && !el.isContentEditable) return { fail: `is ${name(el)}, not a text field` };
      const wait = unready(el) || (disabled(el) ? 'is disabled' : el.readOnly ? 'is read-only' : '');
      if (wait) return { wait };
      el.focus();
      if (!focused(el)) return { wait: 'does not take the focus' };
      if (input && el.type === 'number' && Number.isNaN(Number(text))) return { fail: 'takes only a number' };
      if (input && /^(date|time|datetime-local|month|week|color|range)$/.test(el.type)) {
        // Frameworks wrap the element's own setter, and would miss the change.
        Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(el, text);
        if (el.value !== text.toLowerCase() && el.value !== text) return { fail: `is a ${el.type} input, which does not take that value` };
        changed(el);
        return { done: true };
      }
      if (el.select) el.select();
      else getSelection().selectAllChildren(el);
      return {};
    },

    choose(wanted) {
      const el = control(this);
      if (el.localName !== 'select') return { fail: `is ${name(el)}, not a <select>; click it, then its option` };
      if (wanted.length !== 1 && !el.multiple) return { fail: 'takes exactly one option' };
      const wait = unready(el) || (disabled(el) ? 'is disabled' : '');
      if (wait) return { wait };
      const options = [...el.options].filter(option => !disabled(option));
      const chosen = wanted.map(want => options.find(o => o.label === want) ?? options.find(o => o.value === want));
      if (chosen.includes(undefined)) return { wait: `has no such option, only ${JSON.stringify(options.slice(0, 12).map(o => o.label))}` };
      for (const option of el.options) option.selected = chosen.includes(option);
      changed(el);
      return {};
    },

    scroll(left, top) {
      let el = element(this);
      if (!left && !top) {
        el.scrollIntoView({ block: 'center', behavior: 'instant' });
        return { wait: unready(el) };
      }
      const scrolls = box => /auto|scroll/.test(getComputedStyle(box).overflow) && (box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth);
      while (el && (el === document.documentElement || !scrolls(el))) el = parent(el);
      el ??= document.scrollingElement;
      el.scrollBy({ left, top, behavior: 'instant' });
      return { x: el.scrollLeft, y: el.scrollTop };
    },

    fileInput() {
      return control(this).matches('input[type=file]') ? [control(this)] : [];
    },

    // look reports on an element; its text comes back as whether it holds `wanted`, and a sample.
    look(wanted) {
      const el = element(this);
      const field = control(this);
      const text = wanted === null ? '' : shownText(el);
      const checked = field.checked ?? field.getAttribute('aria-checked') === 'true';
      const holds = wanted !== null && text.includes(wanted);
      const near = holds || wanted === null ? '' : nearest(text, wanted);
      return {
        visible: el.isConnected && (this.nodeType === 9 || visible(el)),
        holds,
        near: near !== '',
        text: near || text.slice(0, 200),
        value: String(field.value ?? field.innerText ?? ''),
        states: [checked ? 'checked' : 'unchecked', disabled(field) ? 'disabled' : 'enabled', focused(field) ? 'focused' : 'not focused'],
      };
    },

    // writings lists the texts, fields and frames in the viewport, so that a recording can paint over secrets.
    writings() {
      const { offsetLeft, offsetTop, width, height } = visualViewport;
      const all = [];
      const add = (box, what) => {
        const edges = [(box.left - offsetLeft) / width, (box.top - offsetTop) / height, (box.right - offsetLeft) / width, (box.bottom - offsetTop) / height];
        if (box.width > 0 && edges[2] > 0 && edges[3] > 0 && edges[0] < 1 && edges[1] < 1) all.push({ ...what, box: edges });
      };
      const range = document.createRange();
      for (const root of roots(document)) {
        const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
        while (walker.nextNode()) {
          range.selectNode(walker.currentNode);
          if (walker.currentNode.data.trim()) add(range.getBoundingClientRect(), { text: walker.currentNode.data });
        }
        for (const el of root.querySelectorAll('input, textarea, select, iframe, frame')) {
          const text = el.selectedOptions?.[0]?.label ?? el.value ?? '';
          add(el.getBoundingClientRect(), { text, password: el.type === 'password' && text !== '', frame: 'contentWindow' in el });
        }
      }
      return all;
    },
  };
  return methods;
})()
