from memgc_tui.launcher import main

main()
