from lowtone.cli import main

main()
