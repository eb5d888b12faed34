from srlib._cli import main

raise SystemExit(main())
