"""The command line. `commands` parse and call the engine; `views` say what came of it."""


def main() -> None:
    # Imported here, because the TUI's launcher wants `options` without every command.
    from memgc_core.cli.app import run

    run()
