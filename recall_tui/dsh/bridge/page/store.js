// Sends the user's clicks to Python in order, and holds the view that came back last.
/* global isArchived, openSession */
/* exported DialogStore */

const DIALOG_KEY = 'recall-tui.dialog.v1' // With this a tab finds its dialog again after a reload.
const PROGRESS_MS = 250
const LISTING_TRIES = 40

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

class DialogStore {
  #ctx
  #call
  #t
  #listeners = new Set()
  #state = null // It is null without a dialog, and else {view, pending, fault}.
  #current = null // This is the dialog that replies may still change: {opening, id, start, queue}.

  constructor(ctx, call, t) {
    this.#ctx = ctx
    this.#call = call
    this.#t = t
  }

  subscribe = (listener) => {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  snapshot = () => this.#state

  /** Does nothing while a dialog is open, so a double click opens one. */
  open(opening) {
    if (this.#state && this.#state.view?.state !== 'done') return
    this.close()
    this.#begin({ opening })
    this.#send({ action: 'open', ...opening })
  }

  async openForCommand(session, name) {
    const command = await this.#call('command', { session, name }).catch(() => null)
    if (command) this.open({ session, ...command })
  }

  resume() {
    const saved = JSON.parse(sessionStorage.getItem(DIALOG_KEY))
    if (!saved) return
    this.#begin(saved)
    this.#send({ action: 'look' })
  }

  close() {
    if (this.#current?.id) this.#call('dialog', { action: 'close', dialog: this.#current.id }).catch(() => {})
    sessionStorage.removeItem(DIALOG_KEY)
    this.#current = null
    this.#set(null)
  }

  choose = (option) => this.#send({ action: 'choose', option })
  toggle = (row) => this.#send({ action: 'toggle', row })
  fold = (row) => this.#send({ action: 'fold', row })

  /** After a fault this only looks, since the work that was confirmed may have gone on. */
  retry() {
    if (!this.#current.id) this.#send({ action: 'open', ...this.#current.opening })
    else this.#send({ action: this.#state.fault ? 'look' : 'check' })
  }

  /** Fetches the rows from `start` on. */
  scrollTo(start) {
    const current = this.#current
    if (start === current.start) return
    current.start = start
    this.#enqueue(() => current.start === start && this.#ask(current, { action: 'look' }))
  }

  confirm() {
    const { view, pending } = this.#state
    if (pending > 0 || view.state !== 'open') return
    const current = this.#current
    this.#set({ ...this.#state, view: { ...view, state: 'working' } })
    this.#enqueue(async () => {
      let over = false
      const confirmed = this.#ask(current, { action: 'confirm', revision: view.revision }).finally(() => (over = true))
      for (;;) {
        await Promise.race([confirmed, pause(PROGRESS_MS)])
        if (over) return
        const progress = await this.#request(current, { action: 'look' }).catch(() => null)
        if (!over && progress?.state === 'working') this.#set({ ...this.#state, view: progress })
      }
    })
  }

  #begin(fields) {
    this.#current = { ...fields, start: 0, queue: Promise.resolve() }
    this.#set({ view: null, pending: 0, fault: '' })
  }

  #send(request) {
    const current = this.#current
    const count = (step) => current === this.#current && this.#set({ ...this.#state, pending: this.#state.pending + step })
    count(1)
    this.#enqueue(() => this.#ask(current, request).finally(() => count(-1)))
  }

  #enqueue(job) {
    const current = this.#current
    current.queue = current.queue.then(() => current === this.#current && job())
  }

  #request({ id, start }, request) {
    return this.#call('dialog', { dialog: id, start, language: this.#t('language'), ...request })
  }

  /** Never rejects. It follows work that is under way to its end. */
  async #ask(current, request) {
    try {
      let view = await this.#request(current, request)
      while (current === this.#current) {
        await this.#show(current, view)
        if (view.state !== 'working') return
        await pause(PROGRESS_MS)
        view = await this.#request(current, { action: 'look' })
      }
    } catch (error) {
      if (current !== this.#current) return
      if (current.arrived) this.close()
      else this.#set({ ...this.#state, fault: this.#t('unreachable', { cause: error.message }) })
    }
  }

  async #show(current, view) {
    if (view.state === 'expired' && current.arrived) return this.close() // The user has seen how it ended.
    current.id = view.dialog
    if (view.state === 'done' && !current.arrived) {
      if (view.session) await this.#goTo(view.session).catch((error) => console.warn('recall-tui:', error))
      current.arrived = true
    }
    if (current !== this.#current) return
    if (current.id) sessionStorage.setItem(DIALOG_KEY, JSON.stringify({ id: current.id, arrived: current.arrived }))
    else sessionStorage.removeItem(DIALOG_KEY)
    this.#set({ ...this.#state, view, fault: '' })
  }

  /** The page's list lags behind the host, and DSH opens only a session that is listed and not archived. */
  async #goTo(session) {
    const { sessions } = this.#ctx
    for (let tries = 0; tries < LISTING_TRIES; tries++) {
      if (sessions.list.getSnapshot().byId[session] && !isArchived(this.#ctx, session)) break
      await sessions.refresh()
      await pause(tries && PROGRESS_MS)
    }
    openSession(this.#ctx, session)
  }

  #set(state) {
    this.#state = state
    for (const listener of this.#listeners) listener()
  }
}
