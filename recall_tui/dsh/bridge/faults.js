// An error that reaches DSH from one of its hooks ends the turn and loses the user's message, so none may.
import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { ourFolder } from './files.js'

// The file and its limit are those of recall_tui/log.py.
const LOG = join(ourFolder, 'log')
const MAX_BYTES = 256 << 10

let lastWarning

/** Pass only our own words, ids, counts and folder names: never a token, a message's text or a file's content. */
export function log(text) {
  const time = new Date().toISOString().replace(/\.\d+Z$/, '+0000')
  try {
    mkdirSync(ourFolder, { recursive: true, mode: 0o700 })
    try {
      if (statSync(LOG, { throwIfNoEntry: false })?.size > MAX_BYTES) renameSync(LOG, `${LOG}.1`)
    } finally {
      // Windows cannot rename a log that someone is reading. The entry still goes in, and a later one rotates it.
      appendFileSync(LOG, `${time} [${process.pid}] bridge: ${text.replaceAll('\n', '\n    ')}\n`, { mode: 0o600 })
    }
  } catch {
    // A full disk or a read-only home must not turn one failure into two.
  }
}

/** An error's message can quote anything, so only its type, its code and its stack are logged. */
function logFailure({ name, code, message, stack }) {
  const start = String(stack).indexOf(message)
  const frames = start < 0 ? [] : String(stack).slice(start + message.length).match(/^ +at .*$/gm)
  log([`${name}${/^[A-Z_]+$/.test(code) ? ` ${code}` : ''}`, ...(frames ?? [])].join('\n'))
}

export function warn(problem) {
  const text = problem?.message ?? String(problem)
  if (text === lastWarning) return
  lastWarning = text
  console.error(`recall-tui: ${text}`)
  if (problem instanceof Error) logFailure(problem)
}

/** Wraps `action`, which must not be async, so that its errors become warnings. */
export function contained(action) {
  return (...args) => {
    try {
      return action(...args)
    } catch (error) {
      warn(error)
    }
  }
}
