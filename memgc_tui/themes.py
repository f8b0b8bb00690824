"""The app's own dark and light themes. Textual's others work too."""

from textual.theme import Theme

DARK = Theme(
    "memgc-dark",
    primary="#6ea8fe",
    secondary="#8b9bb4",
    accent="#c9a2ff",
    success="#5fd38d",
    warning="#f2b84b",
    error="#ff6b7a",
    foreground="#dde3ee",
    background="#12151c",
    surface="#1a1f2a",
    panel="#283041",
)
LIGHT = Theme(
    "memgc-light",
    primary="#2f6fde",
    secondary="#5b6b84",
    accent="#8a3ff0",
    success="#1a9a50",
    warning="#d98200",
    error="#e0304a",
    foreground="#10141c",
    background="#fbfbfd",
    surface="#f0f2f6",
    panel="#dde2ec",
    dark=False,
)
