// The browser half of the bridge. The installer joins this folder's files into client.js, where they share one scope.
/* global require, caller, DialogStore, Handover, keepPolling, MessageButtons, Overlay, SettingsTab, STYLE, Warnings */
/* exported plugin, h, React, ReactDOM */

const NAME = 'recall-tui-bridge'

// Python words everything else. These are needed before it answers, or when it cannot.
const WORDS = {
  en: {
    language: 'en',
    recall: 'Recall',
    tooltip: 'Take the files and the chat back to before this message (recall-tui)',
    cancel: 'Cancel',
    close: 'Close',
    checking: 'Checking…',
    working: 'Working…',
    retry: 'Check again',
    unreachable: 'recall-tui does not answer ({cause}). Check that DSH is running, then run `recall-tui doctor`.',
  },
  zh: {
    language: 'zh-CN',
    recall: '撤回',
    tooltip: '让文件和对话回到这条消息之前（recall-tui）',
    cancel: '取消',
    close: '关闭',
    checking: '正在检查…',
    working: '处理中…',
    retry: '重新检查',
    unreachable: 'recall-tui 没有响应（{cause}）。请确认 DSH 正在运行，然后运行 `recall-tui doctor`。',
  },
}

let React, ReactDOM
const h = (...element) => React.createElement(...element)

function addDialog(ctx, call) {
  React = require('react')
  ReactDOM = require('react-dom')
  ctx.effect(() => ctx.locale.register(NAME, WORDS))
  ctx.effect(() => {
    const style = Object.assign(document.createElement('style'), { textContent: STYLE })
    document.head.append(style)
    return () => style.remove()
  })
  const t = ctx.locale.bind(NAME)
  const store = new DialogStore(ctx, call, t)

  /** A fault in our components must not take down DSH's page around them. */
  class Boundary extends React.Component {
    state = { failed: false }
    static getDerivedStateFromError = () => ({ failed: true })
    render = () => (this.state.failed ? null : this.props.children)
  }
  const mount = (name, Component, options) => {
    const Entry = ({ sessionId }) => h(Boundary, null, h(Component, { store, call, t, session: sessionId }))
    ctx.slots.inject(name, () => ctx.slots.register({ name, id: NAME, locale: NAME, ...options }, Entry))
  }
  // A button without its dialog would do nothing, so the buttons wait for the dialog's slot too.
  ctx.slots.inject('shell.overlay', () => {
    mount('shell.overlay', Overlay)
    mount('conversation.session.header.actions', MessageButtons)
    mount('conversation.session.header.actions', Warnings, { id: `${NAME}-warnings` })
    return () => {}
  })
  mount('settings.section', SettingsTab, { label: 'recall-tui', order: 50 })
  ctx.on('command/executed', (session, name) => void store.openForCommand(session, name))
  store.resume()
}

const plugin = {
  name: NAME,
  // These services are not listed in `inject`, because a DSH that lacks one of them must still show its page.
  apply(ctx) {
    ctx.inject(['connection', 'sessions', 'conversation'], (scope) => {
      const call = caller(scope.connection)
      scope.effect(() => keepPolling(new Handover(scope, call)))
      scope.inject(['slots', 'locale'], (page) => {
        try {
          addDialog(page, call)
        } catch (error) {
          console.warn('recall-tui: this page gets no Recall button:', error)
        }
      })
    })
  },
}
