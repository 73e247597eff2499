from yokemail.cli import main

raise SystemExit(main())
