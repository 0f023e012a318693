// Draws the view that Python sent. Every string becomes a text node.
/* global h, React, ReactDOM, Manifest, useClick */
/* exported Overlay, action, sentences */

function Overlay({ store, t }) {
  const state = React.useSyncExternalStore(store.subscribe, store.snapshot)
  if (!state) return null
  const shown = state.view?.state === 'done' ? h(Outcome, { store, t, ...state }) : h(Dialog, { store, t, ...state })
  return ReactDOM.createPortal(shown, document.body)
}

/** The second click of a double click could land on something that the user has not seen. */
function action(label, onClick, properties) {
  return h('button', { type: 'button', className: 'rt-button', onClick: ({ detail }) => detail < 2 && onClick(), ...properties }, label)
}

function sentences(texts, tone, role) {
  return texts?.map((text, index) => h('p', { key: index, role, className: `rt-notice rt-${tone}` }, text))
}

function Outcome({ store, t, view }) {
  return h('section', { className: 'rt-outcome', role: 'status' },
    h('div', { className: 'rt-footer' },
      h('span', { className: 'rt-status' }, view.text),
      action(view.undo, () => store.open({ kind: 'undo', target: view.operation })),
      action('×', () => store.close(), { className: 'rt-recall', 'aria-label': t('close') })),
    sentences(view.warnings, 'warn'))
}

function Dialog({ store, t, view, pending, fault }) {
  const element = React.useRef(null)
  React.useLayoutEffect(() => {
    const dialog = element.current
    dialog.showModal() // The browser keeps the focus inside, and gives it back on closing.
    return () => dialog.close()
  }, [])
  const working = view?.state === 'working' && !fault
  const frozen = working || !!fault
  const retry = fault ? t('retry') : view?.retry
  const properties = {
    ref: element,
    className: 'rt-dialog',
    role: 'dialog',
    'aria-labelledby': 'rt-title',
    'aria-busy': working || pending > 0,
    onCancel: (event) => {
      event.preventDefault()
      if (!working) store.close()
    },
    // A browser lets a second Escape through. Work cannot be cancelled, so its dialog comes back.
    onClose: ({ target }) => target.isConnected && !target.open && target.showModal(),
    onKeyDown: (event) => event.stopPropagation(), // DSH's own keys, such as the one that stops a turn, stay out.
  }
  return h('dialog', properties,
    h('h2', { id: 'rt-title' }, view?.title ?? t('recall')),
    h('div', { className: 'rt-body' },
      view?.subject && h('blockquote', null, view.subject),
      sentences(fault ? [fault] : view?.problems, 'bad', 'alert'),
      sentences(view?.warnings, 'warn'),
      view?.facts?.map(({ label, text, tone }) =>
        h('div', { key: label, className: 'rt-field' }, h('span', null, label), h('span', { className: `rt-${tone}` }, text))),
      view?.manifest && h(Manifest, { store, frozen, ...view.manifest }),
      view?.choices?.map((group, index) => h(Choice, { key: group.label, name: `rt-choice-${index}`, store, frozen, ...group }))),
    h('div', { className: 'rt-footer' },
      h('span', { className: 'rt-status rt-muted', role: 'status' },
        working ? h(Progress, view.progress) : pending > 0 && t('checking')),
      retry && action(retry, () => store.retry(), { disabled: working }),
      action(fault || view?.state === 'expired' ? t('close') : t('cancel'), () => store.close(), { disabled: working }),
      view?.confirm && action(view.confirm, () => store.confirm(), {
        className: 'rt-button rt-primary',
        disabled: frozen || pending > 0 || !view.ready,
      })))
}

function Progress({ text, done, total }) {
  return h('label', { className: 'rt-progress' },
    h('progress', total ? { value: done, max: total } : {}), text, total > 0 && ` ${done} / ${total}`)
}

function Choice({ store, frozen, name, label, options, hint, unanswered }) {
  const type = options.length > 1 ? 'radio' : 'checkbox'
  const [click, setClick] = useClick(store)
  const input = (id, chosen) => {
    const onChange = ({ target }) => {
      store.choose(id)
      setClick({ id, checked: target.checked })
    }
    return h('input', { type, name, checked: click ? click.id === id && click.checked : chosen, disabled: frozen, onChange })
  }
  return h('div', { className: 'rt-field', role: type === 'radio' ? 'radiogroup' : 'group', 'aria-label': label },
    h('span', null, label),
    h('div', null,
      options.map(({ id, label, chosen }) => h('label', { key: id, className: 'rt-option' }, input(id, chosen), label)),
      hint && h('div', { className: unanswered ? 'rt-warn' : 'rt-muted' }, hint)))
}
