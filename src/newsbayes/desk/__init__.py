"""The editors' desk in the browser: routes and templates. `labels/desk` decides."""
