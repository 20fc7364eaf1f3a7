from veneer_adapters.cli import main

main()
