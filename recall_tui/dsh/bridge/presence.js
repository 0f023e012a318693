// The file that tells recall_tui/dsh/presence.py about this DSH: how to log in, and what is running.
import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { contained } from './faults.js'
import { isBusy, ourFolder, readSettings, removeFile, temporaryOf, writePrivately } from './files.js'

const FIRST_PAUSE_MS = 10
const LONGEST_PAUSE_MS = 1000

// The version is read as the code loads, because Node keeps running this version after the files are replaced.
const version = contained(() => readSettings().version)() ?? ''

/** Tells this process from a later one with the same pid, even if the clock is set. */
const birth = contained(() => {
  if (process.platform !== 'linux') return ''
  const startTicks = readFileSync('/proc/self/stat', 'utf8').split(')').at(-1).trim().split(' ')[19]
  return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${startTicks}`
})() ?? ''

export class Presence {
  // The pid alone would not do. On a reload, the old instance may clean up after the new one has started.
  #path = join(ourFolder, 'run', `bridge-${process.pid}-${randomUUID().slice(0, 8)}.json`)
  #record = { pid: process.pid, birth, loaded: Date.now() / 1000, version, url: '', sessions: [], activity: [] }
  #closed = false
  #retry

  /** This is synchronous, so that a restore sees a turn before the turn's first tool can run. */
  publish = contained((changes) => {
    Object.assign(this.#record, changes)
    if (!this.#closed) this.#write(FIRST_PAUSE_MS)
  })

  close = contained(() => {
    this.#closed = true
    clearTimeout(this.#retry)
    removeFile(temporaryOf(this.#path))
    removeFile(this.#path)
  })

  /** Until a write succeeds, readers go by the temporary file, and a restore refuses if that is not whole. */
  #write(pause) {
    clearTimeout(this.#retry)
    try {
      writePrivately(this.#path, this.#record, (rename) => rename())
    } catch (error) {
      this.#retry = setTimeout(contained(() => this.#write(Math.min(2 * pause, LONGEST_PAUSE_MS))), pause).unref()
      if (!(isBusy(error) && error.syscall === 'rename')) throw error
    }
  }
}

/** Calls `publish` with the address that logs in, now and whenever more is known. */
export function followLogin(scope, publish) {
  const ask = contained(() => publish(loginUrl(scope)))
  ask()
  scope.get('loader')?.await().then(ask, ask) // From 0.2.3 on the token comes from a plugin, which may load after us.
}

function loginUrl(scope) {
  const { webServer, connection } = scope
  const { protocol = 'http:', host, port } = webServer
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host
  const url = `${protocol}//${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}/`
  if (connection.authenticatedUrl) return connection.authenticatedUrl(url)
  const entries = [] // Any plugin may add a link, also to a page or a token of its own.
  scope.emit(webServer, 'webserver/entry-url', url, entries)
  const login = entries.find((entry) => entry.url.startsWith(`${new URL(url)}?token=`))
  return login?.url ?? url // There is no login before 0.1.2.
}
