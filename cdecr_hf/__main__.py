from cdecr_hf.cli import main

raise SystemExit(main())
