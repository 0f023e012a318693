// Where the bridge's files are. The names match recall_tui/locations.py.
import { mkdirSync, readFileSync, realpathSync, renameSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve, sep } from 'node:path'

export const FORMAT = 1

export const dshHome = resolve((process.env.DSH_HOME?.trim() || '~/.dsh').replace(/^~(?=$|[\\/])/, () => homedir()))
export const ourFolder = join(dshHome, 'recall-tui')

/** Returns what the installer noted beside this file: the bridge's version and the path of Python. */
export function readSettings() {
  return JSON.parse(readFileSync(new URL('settings.json', import.meta.url), 'utf8'))
}

export function writePrivately(path, record) {
  const temporary = `${path}.${process.pid}.tmp`
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  writeFileSync(temporary, JSON.stringify({ format: FORMAT, ...record }), { mode: 0o600 })
  renameSync(temporary, path)
}

/** Returns the one spelling of a folder, ending in a separator so that a prefix is an ancestor. */
export function canonical(folder) {
  try {
    return join(realpathSync.native(folder), sep)
  } catch {
    return join(resolve(folder), sep) // A workspace can be deleted under its session.
  }
}

export function overlap(first, second) {
  return first.startsWith(second) || second.startsWith(first)
}
