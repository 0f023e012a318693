// Delivers the notes that recall_tui/dsh/notes.py leaves for a session's model.
import { randomUUID } from 'node:crypto'
import { mkdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { isSubagent } from './activity.js'
import { contained, warn } from './faults.js'
import { digest, ourFolder, patiently, readRecord } from './files.js'
import { goalMessage } from './goals.js'

const root = join(ourFolder, 'notes')
const fileOf = (session) => join(root, `${digest(session.id)}.json`)

/** Each log format takes only its own kind of source. The other kind breaks the session, at once or after an upgrade. */
function sourceFor(session, summary) {
  const producer = session.header.version >= 4 ? { kind: 'recall-tui' } : { kind: 'plugin', plugin: 'recall-tui' }
  return { ...producer, form: 'notice', summary }
}

export function deliverNotes(ctx) {
  const deliveries = new WeakMap() // It maps a session to its latest: {note, message, before, logged}

  const withNote = contained((session, decision) => {
    // A step with no messages may be the end of the turn, and a note would make DSH call the model once more.
    if (decision.kind !== 'enter' || decision.messages.length === 0 || isSubagent(session)) return
    const note = readRecord(fileOf(session))
    const last = deliveries.get(session)
    if (!note?.text || (last?.logged && last.note === note.id)) return
    const id = randomUUID()
    const sent = decision.messages.map((each) => (each.source?.kind === 'user' ? each.id : goalMessage(each)))
    deliveries.set(session, { note: note.id, message: id, before: sent.find(Boolean) ?? id })
    const content = [{ type: 'text', text: note.text }]
    const message = { id, role: 'user', content, source: sourceFor(session, note.summary) }
    return { ...decision, messages: [message, ...decision.messages] }
  })
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const decision = await next()
    return withNote(agent.session, decision) ?? decision
  }, { prepend: true })

  // A note counts as sent only once the log on disk has it, so neither a cancel nor a crash can lose it.
  const markSent = async (session, { note, before }) => {
    await ctx.get('sessions').flush(session)
    mkdirSync(join(root, 'sent'), { recursive: true, mode: 0o700 })
    // The id is checked at each try, since a newer note may take this one's place meanwhile.
    patiently(() => {
      if (readRecord(fileOf(session))?.id === note) renameSync(fileOf(session), join(root, 'sent', `${digest(before)}.json`))
    })
  }
  ctx.on('session/event', contained((session, { type, data }) => {
    const delivery = type === 'user/message' && deliveries.get(session)
    if (!delivery || delivery.message !== data.id) return
    delivery.logged = true
    queueMicrotask(() => markSent(session, delivery).catch(warn)) // The log's writer must see the event first.
  }))
}
