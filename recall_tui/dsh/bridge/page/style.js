// The colours are DSH's own variables, so they follow its theme.
/* exported STYLE */

const STYLE = `
.rt-recall { display: inline-flex; align-items: center; justify-content: center; gap: 4px; flex: none; order: 1;
  box-sizing: border-box; min-width: 28px; height: 28px; padding: 0 6px; border: none; border-radius: 14px; background: none;
  color: var(--dsw-alias-label-tertiary); font: inherit; font-size: 12px; cursor: pointer }
.rt-recall svg { width: 16px; height: 16px; fill: none; stroke: currentColor; stroke-width: 1.3; stroke-linecap: round;
  stroke-linejoin: round }
.rt-recall:hover, .rt-button:enabled:hover, .rt-row:hover { background: var(--dsw-alias-interactive-bg-hover) }

.rt-dialog, .rt-outcome, .rt-warnings { box-sizing: border-box; border: 1px solid var(--dsw-alias-border-l2, GrayText);
  background: var(--dsw-alias-bg-layer-2, Canvas); color: var(--dsw-alias-label-primary, CanvasText);
  box-shadow: var(--dsw-shadow-lv3); font-size: 14px; line-height: 22px; overflow-wrap: anywhere }
.rt-dialog { width: min(720px, 100vw - 24px); max-width: none; max-height: calc(100vh - 32px); margin: auto;
  padding: 20px 24px; border-radius: 24px; flex-direction: column; gap: 14px }
.rt-dialog[open] { display: flex }
.rt-dialog::backdrop { background: rgb(0 0 0 / 40%) }
.rt-dialog :is(h2, h3, p, blockquote), :is(.rt-outcome, .rt-warnings) p { margin: 0; flex: none }
.rt-dialog h2 { font-size: 16px; font-weight: 500 }
.rt-dialog h3 { font-size: 14px; font-weight: 500; margin-top: 4px }
.rt-dialog blockquote { padding-left: 10px; border-left: 3px solid var(--dsw-alias-state-business-primary) }
.rt-dialog :is(input, progress) { margin: 0; accent-color: var(--dsw-alias-state-business-primary) }
.rt-body { display: flex; flex-direction: column; gap: 8px; min-height: 0; overflow-y: auto }
.rt-notice { padding: 5px 10px; border-radius: 8px; background: color-mix(in srgb, currentColor 10%, transparent) }
.rt-field { display: grid; grid-template-columns: 116px 1fr; gap: 8px; flex: none }
.rt-field > :first-child { color: var(--dsw-alias-label-secondary) }
.rt-option { display: inline-flex; align-items: center; gap: 6px; margin-right: 18px; cursor: pointer }

.rt-manifest { flex: 0 1 auto; max-height: 364px; margin-bottom: 4px; overflow-y: auto; box-sizing: content-box;
  border: 1px solid var(--dsw-alias-border-l2); border-radius: 10px; font-size: 13px }
.rt-manifest > div { position: relative }
.rt-manifest > div > div { position: absolute; left: 0; right: 0 }
.rt-row { display: grid; grid-template-columns: 14px 52px minmax(30%, 1fr) auto; align-items: center; gap: 8px;
  height: 100%; padding: 0 10px; white-space: pre }
.rt-name { display: flex; align-items: center; min-width: 0 }
.rt-fold { display: grid; place-items: center; flex: none; width: 16px; height: 24px; padding: 0; border: none; background: none;
  color: var(--dsw-alias-label-secondary); cursor: pointer }
.rt-fold::before { content: ''; width: 5px; height: 5px; margin-left: -6px; border: solid; border-width: 0 1.5px 1.5px 0; rotate: -45deg }
.rt-fold[aria-expanded=true]::before { margin-top: -3px; rotate: 45deg }
.rt-text, .rt-notes { overflow: hidden; text-overflow: ellipsis }
.rt-text { font-family: var(--ds-font-family-code, monospace); font-size: 12px }
.rt-path { direction: rtl; text-align: left }
.rt-notes > * + * { margin-left: 8px }

.rt-footer { display: flex; align-items: center; gap: 8px; flex: none }
.rt-status { flex: 1 }
.rt-progress { display: flex; align-items: center; gap: 8px }
.rt-button { height: 34px; padding: 0 16px; border: 1px solid var(--dsw-alias-border-l2); border-radius: 17px; flex: none;
  background: none; color: inherit; font: inherit; cursor: pointer }
.rt-button:disabled { opacity: .4; cursor: not-allowed }
.rt-primary { border-color: transparent; background: var(--dsw-alias-button-primary-fill);
  color: var(--dsw-alias-label-primary-foreground) }
.rt-button.rt-primary:enabled:hover { background: var(--dsw-alias-button-primary-hover) }

.rt-outcome, .rt-warnings { position: fixed; z-index: 900; top: 84px; right: 20px; display: grid; gap: 6px; max-height: 50vh;
  max-width: min(520px, 100vw - 40px); overflow-y: auto; padding: 8px 8px 8px 16px; border-radius: 16px }
.rt-warnings { z-index: 899; justify-items: end; padding: 12px 16px }
:is(.rt-outcome, .rt-warnings) .rt-button { height: 28px; padding: 0 12px }
.rt-outcome .rt-recall { font-size: 18px }

.rt-settings, .rt-settings section { display: flex; flex-direction: column; gap: 8px; min-width: 0 }
.rt-settings { gap: 20px; color: var(--dsw-alias-label-primary); font-size: 13px; line-height: 20px; overflow-wrap: anywhere }
.rt-settings :is(h3, p) { margin: 0 }
.rt-settings h3 { font-size: 14px; font-weight: 500 }
.rt-settings :is(textarea, select), .rt-question { box-sizing: border-box; padding: 6px 10px; border-radius: 10px;
  border: 1px solid var(--dsw-alias-border-l2); background: var(--dsw-alias-bg-layer-2, Canvas); color: inherit; font: inherit }
.rt-settings select { max-width: 70% }
.rt-settings textarea { resize: vertical; font-family: var(--ds-font-family-code, monospace) }
.rt-chips { display: flex; flex-wrap: wrap; gap: 6px }
:is(.rt-chips, .rt-stored) .rt-button { height: 24px; padding: 0 10px; font-size: 12px }
.rt-settings .rt-manifest > div { content-visibility: auto; contain-intrinsic-height: 32px }
.rt-settings .rt-manifest .rt-stored { position: static; display: grid; grid-template-columns: minmax(30%, 1fr) auto auto;
  align-items: center; gap: 10px; height: 32px; padding: 0 10px; white-space: pre }

.rt-good { color: color-mix(in srgb, var(--dsw-alias-state-success-primary) 75%, var(--dsw-alias-label-primary)) }
.rt-warn { color: color-mix(in srgb, var(--dsw-alias-state-warn-label) 75%, var(--dsw-alias-label-primary)) }
.rt-bad { color: var(--dsw-alias-state-error-primary) }
.rt-info, .rt-key { color: var(--dsw-alias-state-business-primary) }
.rt-muted { color: var(--dsw-alias-label-tertiary) }
`
