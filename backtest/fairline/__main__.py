from fairline.cli.commands import main

main()
