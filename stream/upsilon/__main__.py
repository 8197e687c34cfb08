from upsilon.cli import main

main()
