from yumina.cli import main

main()
