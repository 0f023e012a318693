// Serves the drafts that recall_tui/dsh/handover.py offers to the page, and notes what became of them.
import { existsSync, readdirSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { contained } from './faults.js'
import { digest, ourFolder, readRecord, writePrivately } from './files.js'

const root = join(ourFolder, 'handover')
const folderOf = (session) => join(root, digest(session))
const imageKey = ({ path, name }) => digest(`${path}\0${name}`) // The page never sees or names a path.

const read = (folder, name) => readRecord(join(folder, `${name}.json`))

function openOffer(folder) {
  const offer = read(folder, 'offer')
  return offer && offer.revision !== read(folder, 'sent')?.revision ? offer : null
}

function note(session, name, record) {
  const folder = folderOf(session)
  if (openOffer(folder)) writePrivately(join(folder, `${name}.json`), record)
  return null
}

let recallsFromPages = 0

/** The page that asked for a recall goes to the new session by itself, so the offer must draw no other page there. */
export async function withoutDrawingPages(recall) {
  recallsFromPages += 1
  try {
    const view = await recall()
    if (view.session) contained(note)(view.session, 'shown', {})
    return view
  } finally {
    recallsFromPages -= 1
  }
}

export const draftEndpoints = {
  /** Returns the offers, newest first. */
  offers() {
    const folders = existsSync(root) ? readdirSync(root).map((name) => join(root, name)) : []
    return folders
      .flatMap((folder) => {
        const offer = openOffer(folder)
        if (!offer) return []
        const { session, revision, time } = offer
        const shown = recallsFromPages > 0 || !!read(folder, 'shown')
        return { session, revision, time, shown, taken: read(folder, 'taken')?.revision }
      })
      .sort((first, second) => second.time - first.time)
  },

  draft({ session }) {
    const offer = openOffer(folderOf(session))
    return offer && {
      revision: offer.revision,
      text: offer.text,
      images: offer.images.map((image) => ({ key: imageKey(image), name: image.name, mediaType: image.mediaType })),
    }
  },

  async image({ session, key }) {
    const image = openOffer(folderOf(session))?.images.find((candidate) => imageKey(candidate) === key)
    return image ? readFile(image.path, 'base64').catch(() => null) : null
  },

  shown: ({ session }) => note(session, 'shown', {}),
  taken: ({ session, revision }) => note(session, 'taken', { revision: String(revision) }),
}

const goalLines = new WeakMap() // It holds the `/goal` that is running in each session.

/** A command leaves no sign of who ran it, so we go by whether it does what the offered draft says. */
function runsOfferedGoal(session, { type, data }) {
  if (type === 'command/run' && data.name === 'goal') goalLines.set(session, `/goal${data.args}`.trim())
  if (type === 'command/done') goalLines.delete(session)
  if (type !== 'goal/change' || !goalLines.has(session)) return false
  const offered = openOffer(folderOf(session.id))?.text.trim()
  return offered === goalLines.get(session) || (data.operation === 'create' && offered?.startsWith('/goal '))
}

/** The host notes a send, because the page may be closed right after Enter. Only pages send their time zone. */
export function noteSentDraft(session, { type, data }) {
  const fromPage = ({ source }) => source?.kind === 'user' && source.clientTimeZone
  const isMessage = type === 'agent/inbox/spliced' && data.inserted?.some(fromPage)
  if (!isMessage && !runsOfferedGoal(session, { type, data })) return
  const taken = read(folderOf(session.id), 'taken')
  if (taken) note(session.id, 'sent', { revision: taken.revision })
}
