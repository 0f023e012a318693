"""The main screen, composed of parts with one job each.

`screen.py` makes the parts and passes Textual's events to them. `panes.py` holds the widgets, `layout.py` places them,
`sync.py` keeps them on one session, and `status.py` fills the title bar and the banner. Each file in `keys/` has the
actions of one feature. To add a feature, add its rows to `ui/actions.py`, a file in `keys/`, and a line to `screen.py`.
"""
