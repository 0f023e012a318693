// Keeps the Python recorder running and carries JSON lines to and from it.
import { spawn } from 'node:child_process'
import { parse } from 'node:path'
import { createInterface } from 'node:readline'
import { contained, log, warn } from './faults.js'
import { dshHome, readSettings } from './files.js'

// -E and -P: nothing in the agent's folder or the user's PYTHONPATH may be imported in place of our modules.
const ARGUMENTS = ['-E', '-P', '-m', 'recall_tui', 'record']
const STEADY_MS = 5000
const LONGEST_PAUSE_MS = 1000 // Tools wait through this pause.
const LONGEST_PAUSE_WHILE_MISSING_MS = 60_000
const LAST_REPLIES_MS = 100
const FALSE_STARTS_TO_GIVE_UP = 3
// Silence is counted in ticks, so neither a suspended machine nor a busy DSH passes for a stalled recorder.
const TICK_MS = 1000
const SILENT_TICKS = 7
const SILENT_TICKS_AT_START = 30
const TRACEBACK_FRAME = /^\s*File "(.*)", line (\d+), in (\S+)$/

export class Recorder {
  #listener
  #child = null
  #restart
  #shortLives = 0
  #falseStarts = 0
  #closed = false
  #watchdog = null
  #silentTicks = 0
  #answered = false
  #asked = new Map() // It maps the id of each open `ask` to {resolve, reject}.
  #lastAsked = 0

  /** This says why the last recorder ended, and is empty once one has answered. */
  problem = ''

  /** `listener` has started(), replied(reply), changed() and waiting(), which says whether a reply is owed. */
  constructor(listener) {
    this.#listener = listener
  }

  /** Says whether waiting for an answer is pointless. */
  get missing() {
    return !this.#child && (this.#closed || this.#falseStarts >= FALSE_STARTS_TO_GIVE_UP)
  }

  /** Does nothing while one runs. */
  start() {
    if (this.#child || this.#closed) return
    clearTimeout(this.#restart)
    try {
      // Read each time, so that a moved Python needs no restart of DSH.
      const child = spawn(readSettings().python, ARGUMENTS, {
        cwd: parse(dshHome).root,
        env: { ...process.env, DSH_HOME: dshHome },
        detached: true, // Ctrl+C or a hang-up in DSH's terminal must not interrupt a restore.
        windowsHide: true,
      })
      child.on('error', contained((error) => this.#cannotStart(error)))
      if (child.pid !== undefined) this.#attach(child)
    } catch (error) {
      this.#cannotStart(error)
    }
  }

  /** Returns whether there was a recorder to send it to. */
  send(request) {
    if (!this.#child || this.#closed) return false
    this.#child.stdin.write(`${JSON.stringify(request)}\n`)
    this.#watchdog ??= setInterval(contained(() => this.#tick()), TICK_MS).unref()
    return true
  }

  /** Resolves with the reply. The request is never repeated, so it rejects if the recorder ends first. */
  ask(request) {
    return new Promise((resolve, reject) => {
      const id = `ask-${++this.#lastAsked}`
      this.start()
      if (this.send({ ...request, id })) this.#asked.set(id, { resolve, reject })
      else reject(new Error(this.problem || 'The recorder has been closed'))
    })
  }

  /** The recorder finishes its work and exits when its input ends. It is never killed, and held tools wait for it. */
  close() {
    this.#closed = true
    clearTimeout(this.#restart)
    this.#child?.stdin.end()
    this.#listener.changed()
  }

  /** A busy recorder still answers `ping`. Killing a silent one is safe, since its restores are journalled. */
  #tick() {
    if (!this.#child || this.#closed || !(this.#asked.size > 0 || this.#listener.waiting())) {
      clearInterval(this.#watchdog)
      this.#watchdog = null
      this.#silentTicks = 0
    } else if (++this.#silentTicks > (this.#answered ? SILENT_TICKS : SILENT_TICKS_AT_START)) {
      log(`recorder ${this.#child.pid} does not answer, so it is replaced`)
      this.#child.kill('SIGKILL')
    } else if (this.#silentTicks > 1) {
      this.send({ id: 0, event: 'ping' })
    }
  }

  #attach(child) {
    const born = performance.now()
    const frames = []
    let complaint = ''
    this.#answered = false
    this.#silentTicks = 0
    const ended = contained(() => {
      if (this.#child !== child) return
      child.stdin.destroy()
      const steady = performance.now() - born > STEADY_MS
      this.#shortLives = steady ? 0 : this.#shortLives + 1
      this.#falseStarts = steady || this.#answered ? 0 : this.#falseStarts + 1
      const cause = child.signalCode ?? (complaint || `exit code ${child.exitCode}`)
      // Python's last line can quote anything, so the log gets only the frames of its traceback.
      const ending = `recorder ${child.pid} ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`
      if (!this.#closed) log([ending, ...frames].join('\n'))
      this.#lost(`The recorder stopped: ${cause}`)
    })
    createInterface(child.stdout).on('error', warn).on('line', contained((line) => {
      if (this.#child !== child) return
      const reply = JSON.parse(line)
      this.#asked.get(reply.id)?.resolve(reply)
      if (!this.#asked.delete(reply.id)) this.#listener.replied(reply)
      this.#answered = true
      this.#silentTicks = 0
      if (this.problem) {
        this.problem = ''
        this.#listener.changed()
      }
    }))
    createInterface(child.stderr).on('error', warn).on('line', (line) => {
      complaint = line.trim() || complaint
      const [, file, number, name] = TRACEBACK_FRAME.exec(line) ?? []
      if (file && frames.push(`  ${file}:${number} in ${name}`) > 50) frames.shift()
    })
    child.stdin.on('error', () => {}) // Its exit follows, and says more.
    child.on('close', ended)
    child.on('exit', () => setTimeout(ended, LAST_REPLIES_MS)) // Its own children may hold the pipes open.
    this.#child = child
    this.#listener.started()
  }

  #cannotStart(error) {
    log(`the recorder cannot start: ${error.code ?? error.name}`)
    this.#shortLives += 1
    this.#falseStarts = FALSE_STARTS_TO_GIVE_UP
    this.#lost(`The recorder cannot start: ${error.message}`)
  }

  #lost(problem) {
    this.#child = null
    for (const { reject } of this.#asked.values()) reject(new Error(problem))
    this.#asked.clear()
    if (this.#closed) return this.#listener.changed()
    this.problem = problem
    warn(this.missing ? `${problem}. No snapshots are taken; run \`recall-tui doctor\`.` : problem)
    clearTimeout(this.#restart)
    const pause = Math.min(25 * 2 ** this.#shortLives, this.missing ? LONGEST_PAUSE_WHILE_MISSING_MS : LONGEST_PAUSE_MS)
    this.#restart = setTimeout(contained(() => this.start()), pause).unref()
    this.#listener.changed()
  }
}
