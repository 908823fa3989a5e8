from rosenblatt.cli.main import main

main()
