// Opens a recalled session and keeps its draft in the composer.
/* global Composer, isArchived, openSession */
/* exported Handover, keepPolling */

const POLL_MS = 500
const REFRESH_MS = 5000
const MEMORY_PREFIX = 'recall-tui.draft.v1.'

/** This remembers what we last put into each composer: {revision, text, keys, imagesEdited}. It outlives a reload. */
const memory = {
  sessions: () =>
    Object.keys(localStorage)
      .filter((key) => key.startsWith(MEMORY_PREFIX))
      .map((key) => key.slice(MEMORY_PREFIX.length)),
  get: (session) => JSON.parse(localStorage.getItem(MEMORY_PREFIX + session)),
  set: (session, record) => localStorage.setItem(MEMORY_PREFIX + session, JSON.stringify(record)),
  forget: (session) => localStorage.removeItem(MEMORY_PREFIX + session),
}

class Handover {
  #ctx
  #call
  #held = new WeakMap() // shell -> {revision, text, images, imagesEdited}; DSH drops the images with the shell
  #served = new Set() // This tab holds these sessions' drafts, even if another tab has cleared the memory.
  #refreshed = -Infinity

  constructor(ctx, call) {
    this.#ctx = ctx
    this.#call = call
  }

  async poll() {
    if (document.hidden || this.#ctx.sessions.list.getSnapshot().phase === 'pending') return
    const offers = await this.#call('offers')
    await this.#switchToNewest(offers.filter(({ shown }) => !shown))
    const bySession = new Map(offers.map((offer) => [offer.session, offer]))
    for (const session of new Set([...bySession.keys(), ...memory.sessions(), ...this.#served])) {
      if (!Composer.of(this.#ctx, session)) continue
      await painted() // A composer that has just opened gets its saved text as it mounts.
      await this.#update(session, bySession.get(session))
    }
  }

  async #switchToNewest(offers) {
    const { sessions } = this.#ctx
    const listed = ({ session }) => sessions.list.getSnapshot().byId[session]
    if (!offers.every(listed) && performance.now() - this.#refreshed > REFRESH_MS) {
      this.#refreshed = performance.now()
      await sessions.refresh() // Another DSH process may have made the session.
    }
    const known = offers.filter(listed)
    const newest = known.find(({ session }) => !isArchived(this.#ctx, session))
    // The note comes first. If it cannot be written, the page must not be pulled back at every poll.
    for (const { session } of known) await this.#call('shown', { session })
    if (newest) openSession(this.#ctx, newest.session)
  }

  async #update(session, offer) {
    const composer = Composer.of(this.#ctx, session)
    if (!composer || composer.sending) return
    if (!offer) return this.#letGo(composer)
    if (this.#last(composer)?.revision !== offer.revision && this.#replaceable(composer)) {
      await this.#fill(composer)
    } else if (!this.#held.has(composer.shell) && memory.get(session)) {
      await this.#bringImagesBack(composer)
    }
    const held = this.#held.get(composer.shell)
    if (!held) return
    this.#served.add(session)
    memory.set(session, this.#last(composer))
    if (held.revision === offer.revision && offer.taken !== offer.revision) {
      await this.#call('taken', { session, revision: held.revision })
    }
  }

  /** Returns what we last put there, with the keys of those images that the user has kept. */
  #last(composer) {
    const held = this.#held.get(composer.shell)
    if (!held) {
      const remembered = memory.get(composer.session)
      return remembered && { ...remembered, imagesEdited: remembered.imagesEdited || composer.imageIds.length > 0 }
    }
    const { revision, text, images } = held
    const keys = images.filter(({ id }) => composer.imageIds.includes(id)).map(({ key }) => key)
    const imagesEdited = held.imagesEdited || composer.imageIds.join() !== images.map(({ id }) => id).join()
    return { revision, text, keys, imagesEdited }
  }

  #replaceable(composer) {
    const last = this.#last(composer)
    return composer.empty || (last?.text === composer.text && !last.imagesEdited)
  }

  /** Says, after a wait, whether this composer is still on screen and free. */
  #stillOpen(composer) {
    return Composer.of(this.#ctx, composer.session)?.shell === composer.shell && !composer.sending
  }

  #letGo(composer) {
    if (!composer.empty && this.#replaceable(composer)) composer.replace('')
    this.#held.delete(composer.shell)
    this.#served.delete(composer.session)
    memory.forget(composer.session)
  }

  async #fill(composer) {
    const draft = await this.#call('draft', { session: composer.session })
    if (!draft) return
    const images = await this.#download(composer, draft.images)
    if (!this.#stillOpen(composer) || !this.#replaceable(composer)) return
    composer.replace(draft.text)
    const held = { revision: draft.revision, text: composer.text, images: [] } // DSH has normalised this text.
    this.#held.set(composer.shell, held)
    held.images = composer.attach(images)
  }

  async #bringImagesBack(composer) {
    const { revision, text, keys, imagesEdited } = memory.get(composer.session)
    const draft = await this.#call('draft', { session: composer.session })
    if (!draft) return
    const images = await this.#download(composer, draft.images.filter(({ key }) => keys.includes(key)))
    if (!this.#stillOpen(composer)) return
    this.#held.set(composer.shell, { revision, text, imagesEdited, images: composer.attach(images) })
  }

  async #download(composer, images) {
    const downloaded = []
    for (const { key, name, mediaType } of images) {
      const data = await this.#call('image', { session: composer.session, key })
      if (data === null) composer.shell.notify('error', `recall-tui cannot read the image ${name}.`)
      else downloaded.push({ key, file: new File([decode(data)], name, { type: mediaType }) })
    }
    return downloaded
  }
}

function decode(base64) {
  const binary = atob(base64)
  const bytes = new Uint8Array(binary.length)
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index)
  return bytes
}

function painted() {
  return new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))
}

function keepPolling(handover) {
  let stopped = false
  let lastProblem
  const poll = async () => {
    try {
      if (!stopped) await handover.poll()
    } catch (error) {
      if (error.message !== lastProblem) console.warn('recall-tui:', error)
      lastProblem = error.message
    }
    if (!stopped) setTimeout(poll, POLL_MS)
  }
  poll()
  return () => (stopped = true)
}
