// Carries the requests of the page's dialog and settings tab to the recorder, where recall_tui/service/page/ answers them.
import { contained } from './faults.js'
import { withoutDrawingPages } from './handover.js'

// The host does not know the page's language, so these are in both.
const COMMANDS = [
  { name: 'recall', description: 'Take a message back · 撤回消息', input: { hint: '[number · 序号]' } },
  { name: 'undo', description: 'Undo the last recall · 逆转上一次撤回' },
]
const COMMAND_RESULT = "recall-tui asks in DSH's page first · 请在 DSH 页面中确认"

const lastCommands = new Map() // It holds each session's last command of ours, until a page asks for it.

export function registerCommands(scope) {
  for (const command of COMMANDS) {
    const handler = ({ agent, rawInput }) => {
      lastCommands.set(agent.session.id, { kind: command.name, number: rawInput?.trim() ?? '' })
      return { kind: 'success', text: COMMAND_RESULT }
    }
    // Another plugin may have taken one of the names.
    contained(() => scope.effect(() => scope.commands.register({ ...command, handler })))()
  }
}

async function viewFor(recorder, event, request) {
  const { status, error, view } = await recorder.ask({ event, request })
  if (status === 'failed') throw new Error(error)
  return view
}

export const dialogEndpoints = (recorder) => ({
  dialog(request) {
    const ask = () => viewFor(recorder, 'page', request)
    return request.action === 'confirm' ? withoutDrawingPages(ask) : ask()
  },

  settings: (request) => viewFor(recorder, 'page-settings', request),

  /** Returns null if the command that the page ran was another plugin's. */
  command({ session, name }) {
    const command = lastCommands.get(session)
    lastCommands.delete(session)
    return command?.kind === name ? command : null
  },
})
