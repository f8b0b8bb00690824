"""The review screen, and the dialogs and pages that open over it."""
