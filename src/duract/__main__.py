from duract.cli import main

main()
