"""The command line. `commands` parse and call the engine; `views` say what came of it."""

import gc


def main() -> None:
    # A command makes millions of objects, next to no cycles, and then exits. Frozen objects are
    # spared the interpreter's last collections, while exit handlers still run.
    gc.disable()
    try:
        # Imported here, because the TUI's launcher wants `options` without every command.
        from memgc_core.cli.app import app

        app()
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    finally:
        gc.freeze()
