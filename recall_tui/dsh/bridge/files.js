// Where the bridge's files are. The names match recall_tui/locations.py.
import { createHash } from 'node:crypto'
import { mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve, sep } from 'node:path'

export const FORMAT = 1

export const dshHome = resolve((process.env.DSH_HOME?.trim() || '~/.dsh').replace(/^~(?=$|[\\/])/, () => homedir()))
export const ourFolder = join(dshHome, 'recall-tui')

const BUSY = process.platform === 'win32' ? ['EPERM', 'EACCES', 'EBUSY'] : []
const PAUSES_MS = [1, 2, 4, 8, 16, 32, 64, 128] // They block DSH, so they are few.

/** Windows refuses to replace or remove a file that anyone has open, and to open one that is being replaced. */
export function patiently(action) {
  for (const pause of PAUSES_MS) {
    try {
      return action()
    } catch (error) {
      if (!isBusy(error)) throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause)
    }
  }
  return action()
}

export const isBusy = (error) => BUSY.includes(error.code)
export const removeFile = (path) => patiently(() => rmSync(path, { force: true }))

/** Returns what the installer noted beside this file: the bridge's version and the path of Python. */
export function readSettings() {
  return JSON.parse(patiently(() => readFileSync(new URL('settings.json', import.meta.url), 'utf8')))
}

/** Returns a file name for an id, which may hold any character. */
export const digest = (text) => createHash('sha256').update(text).digest('hex').slice(0, 32)

/** Returns null for a file that is missing, damaged or in another format. */
export function readRecord(path) {
  try {
    const record = JSON.parse(patiently(() => readFileSync(path, 'utf8')))
    return record.format === FORMAT ? record : null
  } catch {
    return null
  }
}

export const temporaryOf = (path) => `${path}.${process.pid}.tmp`

/** If only the rename fails, the whole record stays in the temporary file. `renaming` wraps that step. */
export function writePrivately(path, record, renaming = patiently) {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  patiently(() => writeFileSync(temporaryOf(path), JSON.stringify({ format: FORMAT, ...record }), { mode: 0o600 }))
  renaming(() => renameSync(temporaryOf(path), path))
}

/** Returns the one spelling of a folder, ending in a separator so that a prefix is an ancestor. */
export function canonical(folder) {
  try {
    return join(realpathSync.native(folder), sep)
  } catch {
    return join(resolve(folder), sep) // A workspace can be deleted under its session.
  }
}

/** Whether a file can be in both of these canonical folders, also through a bind mount. */
export function overlap(first, second) {
  if (nested(first, second)) return true
  const mounts = readMounts()
  return regions(mounts, first).some((one) => regions(mounts, second).some((other) => nested(one, other)))
}

function nested(first, second) {
  return first.startsWith(second) || second.startsWith(first)
}

/** Each part of a file system that shows in the folder, as its device and its path from that system's root. */
function regions(mounts, folder) {
  const holder = [...mounts.keys()].filter((point) => folder.startsWith(point)).sort().at(-1)
  const below = [...mounts].filter(([point]) => point.startsWith(folder)).map(([, region]) => region)
  return holder ? [mounts.get(holder) + folder.slice(holder.length), ...below] : below
}

/** Maps each mount point to the region that it shows. proc(5) describes the lines. */
function readMounts() {
  const path = (field) => join(field.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(parseInt(code, 8))), sep)
  try {
    const rows = readFileSync('/proc/self/mountinfo', 'utf8').trim().split('\n').map((line) => line.split(' '))
    return new Map(rows.map(([, , device, root, point]) => [path(point), `${device} ${path(root)}`]))
  } catch {
    return new Map() // Only Linux has the file.
  }
}
