from relulab.cli import main

main()
