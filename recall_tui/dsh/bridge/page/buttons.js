// Puts a Recall button beside each message's Copy. DSH has no slot there, so the rows are found in its DOM.
/* global h, React, ReactDOM */
/* exported MessageButtons */

const MESSAGE_ROWS = '[data-chat-flow-kind=user], [data-chat-flow-kind=steering]'
const WEB_PLUGIN_BAR = '.dsh-recall-actions' // That plugin draws the whole row itself, with its own button.
const ARROW = 'M5.75 2.75 2.5 6l3.25 3.25M2.75 6h7a3.625 3.625 0 0 1 0 7.25H7'

/** `anchor` is in a session's header. The page may show another session's messages too, further away. */
function findBars(anchor) {
  let view = anchor
  while (view && !view.querySelector('[data-chat-flow-kind]')) view = view.parentElement
  return [...(view?.querySelectorAll(MESSAGE_ROWS) ?? [])]
    .map((row) => ({
      message: row.dataset.chatFlowKey?.split('input-message')[1],
      bar: [...row.querySelectorAll(`[class*=_actions], ${WEB_PLUGIN_BAR}`)].at(-1),
    }))
    .filter(({ message, bar }) => message && bar)
}

function MessageButtons({ store, t, session }) {
  const anchor = React.useRef(null)
  const [bars, setBars] = React.useState([])
  React.useEffect(() => {
    let frame = 0
    const scan = () => {
      frame = 0
      const found = findBars(anchor.current)
      const same = (old) => old.every(({ bar, message }, at) => bar === found[at].bar && message === found[at].message)
      setBars((old) => (old.length === found.length && same(old) ? old : found))
    }
    // A streaming answer changes the DOM many times in a frame.
    const observer = new MutationObserver(() => (frame ||= requestAnimationFrame(scan)))
    observer.observe(document.body, { childList: true, subtree: true })
    scan()
    return () => {
      observer.disconnect()
      cancelAnimationFrame(frame)
    }
  }, [session])

  const button = ({ message, bar }) => {
    const signed = bar.matches(WEB_PLUGIN_BAR)
    const properties = {
      type: 'button',
      className: 'rt-recall',
      title: t('tooltip'),
      'aria-label': signed ? `${t('recall')} (recall-tui)` : t('recall'),
      'aria-haspopup': 'dialog',
      onClick: () => store.open({ kind: 'recall', session, target: message }),
    }
    const icon = h('svg', { viewBox: '0 0 16 16', 'aria-hidden': true }, h('path', { d: ARROW }))
    return ReactDOM.createPortal(h('button', properties, icon, signed && 'recall-tui'), bar, message)
  }
  return h('span', { ref: anchor, hidden: true }, bars.map(button))
}
