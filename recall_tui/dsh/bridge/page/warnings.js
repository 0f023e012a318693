// Shows Python's warnings about the session that is open, until the user has dismissed them in this tab.
/* global h, React, ReactDOM, action, sentences */
/* exported Warnings */

const DISMISSED_KEY = 'recall-tui.dismissed.v1'

const dismissed = () => JSON.parse(sessionStorage.getItem(DISMISSED_KEY)) ?? []

function Warnings({ call, t, session }) {
  const [texts, setTexts] = React.useState([])
  React.useEffect(() => {
    let current = true
    setTexts([])
    call('settings', { action: 'warn', session, language: t('language') })
      .then(({ warnings }) => current && setTexts(warnings.filter((text) => !dismissed().includes(text))))
      .catch(() => {}) // The dialog says so if recall-tui does not answer.
    return () => (current = false)
  }, [session])
  if (texts.length === 0) return null
  const dismiss = () => {
    sessionStorage.setItem(DISMISSED_KEY, JSON.stringify([...dismissed(), ...texts]))
    setTexts([])
  }
  return ReactDOM.createPortal(
    h('section', { className: 'rt-warnings', role: 'status' },
      sentences(texts, 'warn'),
      action(t('close'), dismiss)),
    document.body)
}
