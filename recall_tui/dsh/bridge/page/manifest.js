// The manifest as a list that holds only the rows near the screen, so that its length does not matter.
/* global h, React */
/* exported Manifest, Fold, Notes, INDENT_PX, useClick */

const ROW_PX = 26
const INDENT_PX = 16
const STRIDE = 40 // Python sends three times as many rows, so the ones above and below are already there.

function Manifest({ store, frozen, heading, total, start, rows, empty }) {
  const onScroll = ({ currentTarget }) =>
    store.scrollTo(Math.max(0, Math.floor(currentTarget.scrollTop / ROW_PX / STRIDE) - 1) * STRIDE)
  const drawn = rows.map((row, index) =>
    h(Row, { key: row.id ?? `at-${start + index}`, store, frozen, row, position: start + index, total }))
  return h(React.Fragment, null,
    h('h3', null, heading),
    total === 0
      ? h('p', { className: 'rt-muted' }, empty)
      : h('div', { className: 'rt-manifest', tabIndex: 0, onScroll, style: { minHeight: Math.min(total, 4) * ROW_PX } },
        h('div', { role: 'list', 'aria-label': heading, style: { height: total * ROW_PX } }, drawn)))
}

function Row({ store, frozen, row: { id, tick, open, depth, word, tone, text, notes }, position, total }) {
  const [clicked, setClicked] = useClick(store)
  const onChange = ({ target }) => {
    store.toggle(id)
    setClicked(target.checked)
  }
  const ref = (box) => void (box && (box.indeterminate = clicked === null && tick === 'partly'))
  const place = { top: position * ROW_PX, height: ROW_PX }
  const title = [text, ...notes.map((note) => note.text)].join('\n')
  return h('div', { role: 'listitem', 'aria-posinset': position + 1, 'aria-setsize': total, style: place },
    h('label', { className: 'rt-row', title },
      id === undefined
        ? h('span')
        : h('input', { type: 'checkbox', ref, checked: clicked ?? tick !== 'out', disabled: frozen, onChange, 'aria-label': text }),
      h('span', { className: `rt-${tone}` }, word),
      h('span', { className: 'rt-name', style: { paddingLeft: depth * INDENT_PX } },
        open !== undefined && h(Fold, { open, name: text, disabled: frozen, onClick: () => store.fold(id) }),
        // A long path loses its start, since its end says most.
        h('span', { className: id === undefined ? 'rt-text' : 'rt-text rt-path' }, h('bdi', { dir: 'ltr' }, text))),
      h(Notes, { notes })))
}

function Fold({ open, name, ...properties }) {
  return h('button', { type: 'button', className: 'rt-fold', 'aria-expanded': open, 'aria-label': name, ...properties })
}

function Notes({ notes }) {
  return h('span', { className: 'rt-notes' }, notes.map(({ text, tone }, key) => h('span', { key, className: `rt-${tone}` }, text)))
}

/** Returns the user's last click until every request has been answered, so that a control reacts at once. */
function useClick(store) {
  const [click, setClick] = React.useState(null)
  if (click !== null && !store.snapshot()?.pending) setClick(null)
  return [click, setClick]
}
