from patcher.cli.main import main

main()
