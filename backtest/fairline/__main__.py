from fairline.cli import main

main()
