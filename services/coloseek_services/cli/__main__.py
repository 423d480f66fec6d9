from coloseek_services.cli.main import main

main()
