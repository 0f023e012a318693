// Draws our tab in DSH's settings from the views that Python sends.
/* global h, React, action, sentences, Fold, Notes, INDENT_PX */
/* exported SettingsTab */

function SettingsTab({ call, t }) {
  return h('div', { className: 'rt-settings' }, h(Exclusions, { call, t }), h(Storage, { call, t }))
}

/** Returns the last view and a function that asks for the next. A refusal leaves the view, and adds its `problem`. */
function useView(call, t, first) {
  const [view, setView] = React.useState({ busy: true })
  const ask = async (request) => {
    setView((old) => ({ ...old, busy: true, status: '', problem: '' }))
    const reply = await call('settings', { language: t('language'), ...request })
      .catch((error) => ({ problem: t('unreachable', { cause: error.message }) }))
    setView((old) => ({ ...(reply.title ? {} : old), ...reply, busy: false }))
    return reply
  }
  React.useEffect(() => void ask({ action: first }), [])
  return [view, ask]
}

function Footer({ view, t, children }) {
  return h(React.Fragment, null,
    sentences(view.problem ? [view.problem] : [], 'bad', 'alert'),
    h('div', { className: 'rt-footer' },
      h('span', { className: 'rt-status rt-muted', role: 'status' }, view.busy ? t('working') : view.status), children))
}

function Exclusions({ call, t }) {
  const [view, ask] = useView(call, t, 'read')
  const [edited, setEdited] = React.useState(null)
  const { busy, row } = view
  const text = edited ?? view.text
  const unsaved = text !== view.text
  const load = async (request) => (await ask(request)).title && setEdited(null)
  if (!view.title) return h('section', null, h(Footer, { view, t }, action(t('retry'), () => load({ action: 'read' }), { disabled: busy })))
  const append = (pattern) => setEdited(`${text.replace(/[^\n]$/, '$&\n')}${pattern}\n`)
  const onChoose = ({ target }) => load({ action: 'read', row: target.value })
  return h('section', { 'aria-label': view.title },
    h('div', { className: 'rt-footer' },
      h('h3', { className: 'rt-status' }, view.title),
      h('select', { value: row, disabled: busy || unsaved, onChange: onChoose, 'aria-label': view.title },
        view.lists.map(({ id, label }) => h('option', { key: id, value: id }, label)))),
    h('p', { className: 'rt-muted' }, view.hint, h('br'), view.path),
    h('textarea', { value: text, rows: 6, readOnly: busy, spellCheck: false, 'aria-label': view.hint, onChange: ({ target }) => setEdited(target.value) }),
    h('div', { className: 'rt-chips' },
      view.suggestions.filter((pattern) => !text.split('\n').includes(pattern))
        .map((pattern) => action(`+ ${pattern}`, () => append(pattern), { key: pattern, disabled: busy }))),
    h(Footer, { view, t },
      action(view.discard, () => load({ action: 'read', row }), { disabled: busy || !unsaved }),
      action(view.save, () => load({ action: 'save', row, shown: view.text, text }), { className: 'rt-button rt-primary', disabled: busy || !unsaved })))
}

function Storage({ call, t }) {
  const [view, ask] = useView(call, t, 'list')
  const { busy, rows = [], question, errors } = view
  const unfolded = rows.filter(({ open }) => open).map(({ id }) => id)
  const send = (request) => ask({ unfolded, ...request })
  const fold = (id, open) => send({ action: 'list', unfolded: open ? unfolded.filter((other) => other !== id) : [...unfolded, id] })
  const draw = ({ id, depth, open, text, notes }) =>
    h('div', { key: id, role: 'listitem' },
      h('div', { className: 'rt-stored', title: [text, ...notes.map((note) => note.text)].join('\n') },
        h('span', { className: 'rt-name', style: { paddingLeft: (depth + (open === undefined)) * INDENT_PX } },
          open !== undefined && h(Fold, { open, name: text, onClick: () => busy || fold(id, open) }),
          h('span', { className: depth ? 'rt-text' : 'rt-text rt-path' }, h('bdi', { dir: 'ltr' }, text))),
        h(Notes, { notes }),
        action(view.delete, () => busy || send({ action: 'delete', row: id }), { 'aria-label': `${view.delete} ${text}` })))
  return h('section', { 'aria-label': view.title },
    h('h3', null, view.title),
    rows.length > 0 ? h('div', { className: 'rt-manifest', role: 'list' }, rows.map(draw)) : h('p', { className: 'rt-muted' }, view.empty),
    question && h(Question, { key: question.shown, t, send, busy, label: view.delete, ...question }),
    h(Footer, { view, t },
      action(t('retry'), () => send({ action: 'list' }), { disabled: busy }),
      view.compact && action(view.compact, () => send({ action: 'compact' }), { disabled: busy })),
    errors?.texts.length > 0 && h('h3', null, errors.title),
    sentences(errors?.texts, 'warn'))
}

function Question({ t, send, busy, label, row, shown, title, subject, warnings }) {
  return h('section', { className: 'rt-question', role: 'alertdialog', 'aria-label': title },
    h('h3', null, title),
    h('p', null, subject),
    sentences(warnings, 'warn'),
    h('div', { className: 'rt-footer' },
      h('span', { className: 'rt-status' }),
      action(t('cancel'), () => send({ action: 'list' }), { autoFocus: true }),
      action(label, () => send({ action: 'delete', row, shown }), { className: 'rt-button rt-primary', disabled: busy })))
}
